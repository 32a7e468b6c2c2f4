#include "harness/transport_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comm/mpi_session.hpp"
#include "comm/nccl_transport.hpp"
#include "device/buffer.hpp"

namespace assay {
namespace {

/// Kept out of a plan for the buffers of up to five communicators.
constexpr double nccl_reserve_bytes = 1e9;

void require_library(TransportKind kind, int ranks) {
  if (kind == TransportKind::nccl) nccl_version();
  if (kind == TransportKind::cuda_mpi && ranks > 1 && !mpi_takes_gpu_memory()) {
    throw EnvironmentError(
        fmt::format("{} is not CUDA-aware, or has that switched off", mpi_library_version()));
  }
}

/// The first rank's values must reach all others.
void send_a_message(TransportKind kind, const Communicator& world, Device& device) {
  const std::vector<double> sent(Channel::broadcast_unit_bytes / sizeof(double), 1);
  const Buffer<double> message(device, world.is_root() ? sent : std::vector<double>(sent.size()));
  const auto transport = make_transport(kind, world, device);
  const auto channel =
      transport->open_channel(world, device.stream(), Channel::broadcast_unit_bytes);
  transport->connect();
  channel->broadcast(message.data(), Channel::broadcast_unit_bytes, 0);
  const bool arrived = download(device, message.data(), message.size()) == sent;
  if (world.min(arrived ? 1 : 0) == 0) throw EnvironmentError("a test message did not arrive");
}

/// Why a transport cannot be used, or nothing. The same on all ranks.
std::string fault_of(TransportKind kind, const Communicator& world, const Placement& placement) {
  if (kind == TransportKind::mpi) return {};
  if (!placement.on_gpu) return "it needs a GPU";
  try {
    world.agree([&] { require_library(kind, world.size()); });
    world.agree([&] {
      if (placement.device && !placement.device->is_host()) {
        send_a_message(kind, world, *placement.device);
      }
    });
  } catch (const AgreedError& error) {
    return error.what();
  }
  return {};
}

TransportKind best_transport(const Communicator& world, Placement& placement) {
  // NCCL refuses ranks that share a GPU.
  if (placement.gpu_memory.sharers == 1) {
    const std::string fault = fault_of(TransportKind::nccl, world, placement);
    if (fault.empty()) return TransportKind::nccl;
    placement.warnings.push_back("NCCL is not used: " + fault);
  }
  const bool is_aware = fault_of(TransportKind::cuda_mpi, world, placement).empty();
  return is_aware ? TransportKind::cuda_mpi : TransportKind::mpi;
}

TransportKind named_transport(const Communicator& world, const RunOptions& options,
                              Placement& placement) {
  const auto kind = static_cast<TransportKind>(
      std::ranges::find(transport_names, options.transport) - transport_names.begin());
  const std::string fault = fault_of(kind, world, placement);
  if (fault.empty()) return kind;
  const std::string message = fmt::format(
      "--transport {} cannot be used: {}; --transport mpi always can", name_of(kind), fault);
  if (options.backend == "cpu") throw AgreedError(ExitStatus::bad_input, message);
  if (!options.dry_run || !placement.on_gpu) throw AgreedError(ExitStatus::environment, message);
  placement.warnings.push_back("this plan cannot run here: " + message);
  return kind;
}

}  // namespace

void choose_transport(const Communicator& world, const RunOptions& options, bool exchanges_data,
                      Placement& placement) {
  const bool links_gpus =
      exchanges_data && world.size() > 1 && placement.gpu_memory.total_bytes > 0;
  if (options.transport != "auto") {
    placement.transport = named_transport(world, options, placement);
  } else if (links_gpus) {
    placement.transport = best_transport(world, placement);
  }
  if (placement.transport == TransportKind::nccl && links_gpus) {
    placement.gpu_memory.free_bytes -= nccl_reserve_bytes;
  }
}

}  // namespace assay
