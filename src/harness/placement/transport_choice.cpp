#include "harness/placement/transport_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/console.hpp"
#include "harness/placement/transport_start.hpp"
#include "platform/comm/mpi_transport.hpp"
#include "record/result_files.hpp"

namespace assay {
namespace {

/// Collective: whether device cgroups hide one rank's GPU from another rank on the same node. A
/// cgroup also hides the GPU from the sensors, which the driver's visibility variable does not, so
/// the sensors serve as the test.
bool isolates_gpus(const Communicator& world, const Placement& placement) {
  const auto open_sensor = placement.backend->open_sensor;
  const bool can_tell =
      open_sensor != nullptr && !placement.gpus.empty() && open_sensor(placement.gpus[0]);
  const std::vector<std::string> uuids =
      world.node().all_gather(can_tell ? placement.gpus[0].uuid : "");
  const auto is_hidden = [&](const std::string& uuid) {
    return !uuid.empty() && !open_sensor({.uuid = uuid});
  };
  return world.max(can_tell && std::ranges::any_of(uuids, is_hidden) ? 1 : 0) == 1;
}

/// Finds a transport that works in this job. Methods are collective, and give all ranks the same
/// result.
class TransportSearch {
 public:
  TransportSearch(const Communicator& world, const RunOptions& options, bool links_gpus,
                  Placement& placement)
      : world_(world),
        options_(options),
        placement_(placement),
        are_gpus_isolated_(links_gpus && isolates_gpus(world, placement)) {
    if (!are_gpus_isolated_) return;
    placement.warnings.emplace_back(
        "the ranks of a node cannot see each other's GPUs, so GPU P2P may go unused: "
        "ask Slurm for --gpus-per-node, not --gpus-per-task or --gpu-bind");
  }

  void take_best() {
    for (const TransportKind* kind : placement_.backend->transports) {
      if (!kind->is_automatic) continue;
      if (placement_.gpu_memory.sharing_ranks > 1 && !kind->serves_shared_gpus) continue;
      std::string problem = why_unavailable(*kind);
      // Most MPI libraries are not GPU-aware, so a missing MPI feature gets no warning.
      if (!problem.empty() && kind->library == nullptr) continue;
      if (problem.empty()) problem = crash_risk_of(*kind);
      try {
        if (problem.empty()) return start(*kind);
      } catch (const TransportFailure& failure) {
        problem = failure.what();
      }
      placement_.warnings.push_back(fmt::format(
          "{} is not used: {}", kind->library != nullptr ? kind->library : kind->name, problem));
    }
  }

  void take(const TransportKind& kind) {
    const std::string problem = why_unavailable(kind);
    if (const std::string risk = problem.empty() ? crash_risk_of(kind) : ""; !risk.empty()) {
      // Warn at once, as the run may crash before it prints its plan's warnings.
      Console(world_.is_root() ? stderr : nullptr)
          .warn(fmt::format("--transport {} may crash: {}", kind.name, risk));
    }
    const auto refusal = [&](const std::string& reason) {
      return fmt::format("--transport {} cannot be used: {}; --transport mpi always works",
                         kind.name, reason);
    };
    try {
      if (problem.empty()) return start(kind);
    } catch (const TransportFailure& failure) {
      throw TransportFailure(refusal(failure.what()), failure.first());
    }
    const std::string message = refusal(problem);
    const bool was_asked_for = !placement_.on_gpu() && placement_.why_no_gpu.empty();
    if (was_asked_for || !placement_.mix.empty()) throw AgreedError(ExitStatus::bad_input, message);
    if (!options_.dry_run || !placement_.on_gpu()) {
      if (world_.is_root() && placement_.on_gpu()) {
        write_unavailable_file(options_.result_prefix, problem);
      }
      throw AgreedError(ExitStatus::environment, message);
    }
    placement_.warnings.push_back("this plan cannot run here: " + message);
    placement_.transport = &kind;
  }

 private:
  /// Runs `work` on all ranks. Returns the message of an error on any rank, or an empty string.
  std::string error_from(const std::function<void()>& work) const {
    try {
      world_.agree(work);
    } catch (const AgreedError& error) {
      return error.what();
    }
    return {};
  }

  std::string why_unavailable(const TransportKind& kind) const {
    if (!placement_.mix.empty()) return "the ranks have different backends";
    if (!placement_.on_gpu()) return "it needs a GPU";
    if (std::ranges::count(placement_.backend->transports, &kind) == 0) {
      return fmt::format("the {} backend lacks it", placement_.backend->name);
    }
    return kind.require != nullptr ? error_from([&] { kind.require(world_.size()); }) : "";
  }

  std::string crash_risk_of(const TransportKind& kind) const {
    if (kind.crash_risk == nullptr || world_.size() == 1) return {};
    return world_.first_text(kind.crash_risk(are_gpus_isolated_));
  }

  /// Starts a transport, and adopts it if the test messages arrive. Throws TransportFailure.
  void start(const TransportKind& kind) {
    if (Device* const device = placement_.device.get()) {
      placement_.network =
          start_and_test(kind, world_, *device, options_.start_timeout_for(world_.size()));
    }
    placement_.transport = &kind;
  }

  const Communicator& world_;
  const RunOptions& options_;
  Placement& placement_;
  bool are_gpus_isolated_;
};

}  // namespace

void choose_transport(const Communicator& world, const RunOptions& options, bool exchanges_data,
                      Placement& placement) {
  if (placement.device) placement.network = make_mpi_network(*placement.device);
  if (options.transport == host_mpi.name) return;
  const bool links_gpus = exchanges_data && world.size() > 1 && placement.mix.empty() &&
                          placement.gpu_memory.total_bytes > 0;
  TransportSearch search(world, options, links_gpus, placement);
  if (options.transport != "auto") {
    const std::vector<const TransportKind*> kinds = transport_kinds();
    search.take(**std::ranges::find(kinds, options.transport, &TransportKind::name));
  } else if (links_gpus) {
    search.take_best();
  }
  if (!links_gpus) return;
  double& free_bytes = placement.gpu_memory.free_bytes;
  free_bytes = std::max(0.0, free_bytes - placement.transport->reserve_bytes);
  const bool has_one_cpu = world.min(static_cast<double>(placement.cpus.cpus().size())) == 1;
  if (has_one_cpu && placement.transport->library != nullptr) {
    placement.warnings.push_back(fmt::format(
        "a rank has one CPU, for which {}'s threads must compete: widen the binding (mpirun "
        "--bind-to none, srun --cpus-per-task)",
        placement.transport->library));
  }
}

}  // namespace assay
