#pragma once

#include <map>
#include <set>

#include "results/check/fleet.hpp"

namespace assay::check {

/// The latest known state of a host, from the runs that no retest has outdated.
struct Host {
  /// A row of PerDeviceData::hosts, with `gpu` for the GPU model, `gpus` for the most GPUs in one
  /// run, and `ports` for the number of RDMA ports.
  Fields properties;
  std::map<std::string, Fields> gpus;   ///< By UUID. A GPU that has been replaced is absent.
  std::map<std::string, Fields> ports;  ///< By name.
  /// The runs from which the state comes, with the earliest first.
  std::vector<const RecordedRun*> runs;
  /// Whether the host has been retested, while most hosts have not.
  bool is_retested_alone = false;

  /// The GPU's position among the host's GPUs in the order of their PCI addresses, or -1.
  int slot_of(const std::string& uuid) const;
};

/// A hardware type: the hosts that have the same CPU and GPU models, by name.
using HostType = std::map<std::string, const Host*>;

/// Whether two values of a property of hosts or GPUs count as equal. Memory sizes may differ by 3%,
/// because firmware and the kernel reserve a little more memory on some nodes.
bool is_same_property(std::string_view column, const Json& a, const Json& b);

/// The state of all hosts of a fleet, and which of them are alike.
class Hosts {
 public:
  /// Unless `compares_groups`, hosts of different groups are never alike.
  Hosts(const Fleet& fleet, bool compares_groups);

  const Fleet& fleet() const { return *fleet_; }
  const std::map<std::string, Host>& all() const { return hosts_; }
  /// The state of a host. It is empty if the host has no run.
  const Host& operator[](const std::string& name) const;
  /// A host whose models are both unknown has no type.
  const std::vector<HostType>& types() const { return types_; }
  /// Hosts are compared only if this text is equal: the host's group, or "" for all hosts.
  std::string partition_of(const std::string& host) const;
  /// Whether most hosts of this host's group have less memory, fewer cores or GPUs, or a lower
  /// power limit than those of another group of its type.
  bool is_in_lesser_group(const std::string& host) const { return lesser_.contains(host); }
  /// Whether a run's point was free to run on any host, so that no host is expected to have run it.
  bool is_unplaced(const RecordedRun& run) const { return unplaced_.contains(run["point"]); }

 private:
  void update(const RecordedRun& run, std::set<std::string>& retested);
  void find_types();
  void find_lesser_groups(const HostType& type);

  const Fleet* fleet_;
  bool compares_groups_;
  std::set<Json> unplaced_;
  std::map<std::string, Host> hosts_;
  std::vector<HostType> types_;
  std::set<std::string> lesser_;
};

}  // namespace assay::check
