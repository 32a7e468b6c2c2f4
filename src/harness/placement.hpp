#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comm/transport.hpp"
#include "device/gpu.hpp"
#include "harness/options.hpp"
#include "machine/cpus.hpp"
#include "machine/limits.hpp"

namespace assay {

/// One rank's even share of a host's or a GPU's memory. The same on all ranks, so that they plan
/// alike.
struct MemoryShare {
  double installed_bytes = 0;  ///< The mean over the ranks.
  double total_bytes = 0;      ///< The least that any rank has within its limits.
  double free_bytes = 0;       ///< The least that any rank can still get.
  double cache_bytes = 0;      ///< The most last-level cache that any rank has.
  std::string limit;           ///< What sets free_bytes, for messages.
  int sharers = 1;             ///< The most ranks on one host or GPU.
};

/// Where a rank runs.
struct Placement {
  bool on_gpu = false;
  std::string why_no_gpu;  ///< Set if a GPU was looked for in vain.
  TransportKind transport = TransportKind::mpi;
  int nodes = 1;
  int threads = 1;
  MemoryShare host_memory;
  MemoryShare gpu_memory;  ///< All zero without a GPU.
  std::vector<std::string> warnings;

  // These differ between ranks.
  bool is_first_on_node = true;
  Topology topology;
  HostLimits limits;
  CpuShare cpus;
  bool pinned = false;
  std::vector<GpuInfo> gpus;
  bool is_first_on_gpu = true;
  std::unique_ptr<Device> device;  ///< Null in a dry run, and with GpuUse::all.

  const char* backend() const { return on_gpu ? "cuda" : "cpu"; }
  /// The memory that the kernels work in.
  const MemoryShare& main_memory() const { return on_gpu ? gpu_memory : host_memory; }
};

enum class GpuUse {
  one,     ///< Each rank opens one GPU, which it may share.
  linked,  ///< The same, and the GPUs exchange data.
  all,     ///< A node's ranks divide all its GPUs, and open none. Some may get none.
};

/// Collective: chooses the backend, the transport and each rank's GPU and cores, and starts the
/// threads. A dry run opens no GPU, and may ask for one that is absent. Throws AgreedError.
Placement place(const Communicator& world, const RunOptions& options, GpuUse use = GpuUse::one);

/// For a plan that needs more than the machine has: throws EnvironmentError, or warns in a dry run.
void report_shortage(const std::string& shortage, bool dry_run, std::vector<std::string>& warnings);

}  // namespace assay
