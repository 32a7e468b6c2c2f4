#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "platform/comm/transport.hpp"

// A cost model of NCCL's and MPI's operations on a cluster. It has the form of the model by which
// NCCL chooses its algorithms. scripts/lib/scale_model.py has the constants.

namespace assay::scale {

/// The modelled time of an operation.
struct Cost {
  double latency_s = 0;
  double bandwidth_s = 0;  ///< The bandwidth term.

  double total_s() const { return latency_s + bandwidth_s; }
};

/// A latency in each of two NCCL protocols. LL has the lower latency, but half the bandwidth.
struct Latency {
  double simple_s = 0;
  double ll_s = 0;
};

struct LinkSpeed {
  Latency hop;
  double host_hop_s = 0;   ///< The latency of MPI between the ranks' hosts.
  double bytes_per_s = 0;  ///< Per GPU and per direction.
};

/// A cluster whose nodes the ranks fill in order. `near` is the link within a node, and `far` the
/// link between nodes. A `group` argument lists ranks by their numbers in the job.
struct Fabric {
  int node_ranks = 1;
  LinkSpeed near;
  LinkSpeed far;
  Latency base;      ///< What every NCCL operation costs before its first hop.
  int channels = 1;  ///< NCCL's thread blocks, each of which moves one channel's data.
  double channel_bytes_per_s = 0;
  /// Whether the messages of an exchange that share a channel go one after another.
  bool serializes_peers = false;
  /// Whether a network operation in a graph has to wait for its host callback.
  bool waits_for_callbacks = false;
  /// How much later than this rank the last of its peers begins any NCCL operation.
  double jitter_s = 0;
  /// The same for a sub-panel or a large transfer of an LU, whose kernel must first get its SMs
  /// from the trailing update.
  double late_s = 0;
  /// Whether a sub-panel's peer is that late even when no trailing update is running.
  bool is_always_late = false;

  bool crosses_network(std::span<const int> group) const;

  /// A pipelined ring broadcast, as its last rank sees it.
  Cost broadcast(std::span<const int> group, double bytes) const;
  /// Modelled as back-to-back broadcasts, one from each rank. `bytes` is the total of all ranks.
  Cost all_gather(std::span<const int> group, double bytes) const;
  /// A chain within each node and a binary tree of nodes, up and then down.
  Cost all_reduce(std::span<const int> group, double bytes) const;
  /// Simultaneous messages to and from all ranks in `swaps`, each on one channel. Messages within
  /// the node do not compete with those between nodes.
  Cost exchange(int rank, std::span<const Swap> swaps) const;

  /// MPI on the hosts: the rounds of maxloc_rounds(), each as long as on its slowest rank.
  double host_maxloc_s(std::span<const int> group, double bytes) const;
  /// MPI on the hosts: recursive doubling, or a reduce-scatter and an all-gather if that is faster.
  Cost host_all_reduce(std::span<const int> group, double bytes) const;

 private:
  /// The bandwidth of the group's rings or trees on all channels together.
  double bandwidth(std::span<const int> group) const;
  /// An operation with so many hops in a row, in the faster of the two protocols.
  Cost fastest(double near_hops, double far_hops, double transfer_s) const;
  Cost ring(std::span<const int> group, double bytes, int laps) const;
};

}  // namespace assay::scale
