#include "harness/placement.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/environment.hpp"
#include "base/units.hpp"
#include "device/cpu/cpu_device.hpp"
#include "harness/gpu_choice.hpp"
#include "harness/transport_choice.hpp"

namespace assay {
namespace {

constexpr const char* gpu_limit = "the GPU's free memory";

/// Collective: the text of the lowest rank that has one.
std::string first_text(const Communicator& world, const std::string& text) {
  const int first = world.first_with(!text.empty());
  return first == world.size() ? std::string() : world.broadcast(text, first);
}

/// Collective: from this rank's figures to the common ones.
MemoryShare agree_on(const Communicator& world, const MemoryShare& mine) {
  const double free_bytes = world.min(mine.free_bytes);
  return {.installed_bytes = world.broadcast(world.sum(mine.installed_bytes)) / world.size(),
          .total_bytes = world.min(mine.total_bytes),
          .free_bytes = free_bytes,
          .cache_bytes = world.max(mine.cache_bytes),
          .limit = first_text(world, mine.free_bytes == free_bytes ? mine.limit : ""),
          .sharers = static_cast<int>(world.max(mine.sharers))};
}

/// A node's ranks take the GPUs in turn.
void take_one_gpu(const Communicator& world, const Communicator& node,
                  const std::vector<GpuInfo>& usable, bool dry_run, Placement& placement) {
  const GpuInfo& gpu = usable[node.rank() % usable.size()];
  std::unique_ptr<Device> device;
  world.agree([&] {
    if (!dry_run) device = cuda_driver().open(gpu.index);
  });
  const std::vector<std::string> uuids = node.all_gather(gpu.uuid);
  const int sharers = static_cast<int>(std::count(uuids.begin(), uuids.end(), gpu.uuid));
  const auto total = static_cast<double>(gpu.memory_bytes);
  double free = total;
  world.agree([&] {
    if (!dry_run) free = static_cast<double>(cuda_driver().free_bytes());
  });
  placement.device = std::move(device);
  placement.gpus = {gpu};
  placement.is_first_on_gpu =
      std::find(uuids.begin(), uuids.end(), gpu.uuid) == uuids.begin() + node.rank();
  placement.gpu_memory =
      agree_on(world, {total / sharers, total / sharers, free / sharers,
                       static_cast<double>(gpu.cache_bytes) / sharers, gpu_limit, sharers});
  if (placement.gpu_memory.sharers > 1) {
    placement.warnings.push_back(
        fmt::format("{} ranks share one GPU, which is slower than one rank on it",
                    placement.gpu_memory.sharers));
  }
}

void take_all_gpus(const Communicator& world, const Communicator& node,
                   const std::vector<GpuInfo>& usable, Placement& placement) {
  std::string uuids;
  double total = unlimited;
  for (const GpuInfo& gpu : usable) {
    uuids += gpu.uuid + ' ';
    total = std::min(total, static_cast<double>(gpu.memory_bytes));
  }
  placement.gpus = dealt_gpus(usable, node.all_gather(uuids), node.rank());
  placement.gpu_memory = agree_on(world, {total, total, total, 0, gpu_limit});
}

void choose_backend(const Communicator& world, const Communicator& node, const RunOptions& options,
                    GpuUse use, Placement& placement) {
  std::vector<GpuInfo> usable;
  if (options.backend != "cpu") {
    try {
      world.agree([&] { usable = usable_gpus(cuda_driver(), options.devices); });
      if (use != GpuUse::all) take_one_gpu(world, node, usable, options.dry_run, placement);
      if (use == GpuUse::all) take_all_gpus(world, node, usable, placement);
      placement.on_gpu = true;
      return;
    } catch (const AgreedError& error) {
      placement.why_no_gpu = error.what();
    }
  }
  // A test of all GPUs must not pass on the CPUs because one node has lost its own.
  placement.on_gpu = options.backend == "cuda" || !options.devices.empty() ||
                     (options.backend == "auto" && !options.affinity.gpus.empty()) ||
                     (use == GpuUse::all && world.max(usable.empty() ? 0 : 1) == 1);
  if (placement.on_gpu) {
    const std::string message = "no usable GPU: " + placement.why_no_gpu;
    if (!options.dry_run) throw AgreedError(ExitStatus::environment, message);
    placement.warnings.push_back("this plan cannot run here, with " + message);
  }
  if (!options.dry_run && use != GpuUse::all) placement.device = make_cpu_device();
}

std::string binding_warning(const Placement& placement, const std::vector<CpuList>& bindings,
                            bool threads_were_given) {
  std::set<int> bound;
  for (const CpuList& binding : bindings) bound.insert(binding.begin(), binding.end());
  const Topology& topology = placement.topology;
  const auto ranks = std::ssize(bindings);
  if (placement.threads > std::ssize(topology.binding)) {
    return fmt::format(
        "{} threads share the {} that a rank is bound to on {}: use fewer, or widen the binding "
        "(mpirun --bind-to none, srun --cpus-per-task)",
        placement.threads, counted(std::ssize(topology.binding), "CPU"), topology.host);
  }
  const double cpus = std::min(static_cast<double>(bound.size()), placement.limits.cpu_quota);
  if (static_cast<double>(ranks * placement.threads) > std::ceil(cpus)) {
    return fmt::format("{} is oversubscribed, with {} x {} on {:g} CPUs: times will mean little",
                       topology.host, counted(ranks, "rank"), counted(placement.threads, "thread"),
                       cpus);
  }
  const auto reached =
      std::count_if(topology.cores.begin(), topology.cores.end(), [&](const CpuList& core) {
        return std::any_of(core.begin(), core.end(), [&](int cpu) { return bound.contains(cpu); });
      });
  if (!placement.on_gpu && !threads_were_given && reached < std::ssize(topology.cores)) {
    return fmt::format(
        "the ranks on {} are bound to {} of its {} cores: to use all, start more ranks or widen "
        "the binding (mpirun --bind-to none, srun --cpus-per-task)",
        topology.host, reached, topology.cores.size());
  }
  return {};
}

void choose_threads(const Communicator& world, const Communicator& node, const RunOptions& options,
                    const std::vector<CpuList>& bindings, Placement& placement) {
  placement.cpus = share_of(placement.topology.cores, bindings, node.rank());
  std::optional<int> given = options.threads;
  if (!given && environment_variable("OMP_NUM_THREADS")) given = omp_get_max_threads();
  const double share = std::min(static_cast<double>(placement.cpus.cores.size()),
                                std::max(1.0, placement.limits.cpu_quota / node.size()));
  // All ranks have the same work, so more threads on some would gain nothing.
  placement.threads = static_cast<int>(
      world.min(std::min(given.value_or(static_cast<int>(share)), omp_get_thread_limit())));
  placement.pinned = start_threads(placement.threads, placement.cpus);
  const std::string warning =
      first_text(world, binding_warning(placement, bindings, given.has_value()));
  if (!warning.empty()) placement.warnings.push_back(warning);
}

MemoryShare host_share(const HostLimits& limits, double cache_bytes, int ranks) {
  MemoryShare share{
      limits.physical_bytes / ranks, limits.total_bytes / ranks, limits.free_bytes / ranks,
      cache_bytes / ranks,           limits.free_limit,          ranks};
  if (const double address_space = free_address_space_bytes(); address_space < share.free_bytes) {
    share.total_bytes = share.free_bytes = address_space;
    share.limit = "the process's memory limit (ulimit)";
  }
  return share;
}

}  // namespace

Placement place(const Communicator& world, const RunOptions& options, GpuUse use) {
  if (options.backend == "cpu" && !options.devices.empty()) {
    throw AgreedError(ExitStatus::bad_input, "--device chooses a GPU, and needs --backend cuda");
  }
  Placement placement;
  const Communicator node = world.node();
  placement.is_first_on_node = node.is_root();
  placement.nodes = static_cast<int>(world.sum(node.is_root() ? 1 : 0));
  world.agree([&] {
    placement.topology = read_topology();
    placement.limits = read_host_limits();
  });
  choose_backend(world, node, options, use, placement);
  choose_transport(world, options, use == GpuUse::linked, placement);
  std::vector<CpuList> bindings;
  for (const std::string& text : node.all_gather(format_cpu_list(placement.topology.binding))) {
    bindings.push_back(parse_cpu_list(text));
  }
  choose_threads(world, node, options, bindings, placement);
  const double cache_bytes = last_level_bytes(placement.topology.caches, bindings);
  placement.host_memory = agree_on(world, host_share(placement.limits, cache_bytes, node.size()));
  return placement;
}

void report_shortage(const std::string& shortage, bool dry_run,
                     std::vector<std::string>& warnings) {
  if (!dry_run) throw EnvironmentError(shortage);
  warnings.push_back("this plan cannot run here: " + shortage);
}

}  // namespace assay
