#include "harness/transport_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/buffer.hpp"

namespace assay {
namespace {

/// The first rank's values must reach all others.
void send_a_message(const TransportKind& kind, const Communicator& world, Device& device) {
  const std::vector<double> sent(Channel::broadcast_unit_bytes / sizeof(double), 1);
  const Buffer<double> message(device, world.is_root() ? sent : std::vector<double>(sent.size()));
  const auto transport = kind.make(world, device);
  const auto channel =
      transport->open_channel(world, device.stream(), Channel::broadcast_unit_bytes);
  transport->connect();
  channel->broadcast(message.data(), Channel::broadcast_unit_bytes, 0);
  const bool arrived = download(device, message.data(), message.size()) == sent;
  if (world.min(arrived ? 1 : 0) == 0) throw EnvironmentError("a test message did not arrive");
}

/// Why a transport cannot be used, or nothing. The same on all ranks.
std::string fault_of(const TransportKind& kind, const Communicator& world,
                     const Placement& placement) {
  if (&kind == &host_mpi) return {};
  if (!placement.mix.empty()) return "the ranks have different backends";
  if (!placement.on_gpu()) return "it needs a GPU";
  if (std::ranges::count(placement.backend->transports, &kind) == 0) {
    return fmt::format("the {} backend lacks it", placement.backend->name);
  }
  try {
    world.agree([&] {
      if (kind.require != nullptr) kind.require(world.size());
    });
    world.agree([&] {
      if (placement.device) send_a_message(kind, world, *placement.device);
    });
  } catch (const AgreedError& error) {
    return error.what();
  }
  return {};
}

const TransportKind& best_transport(const Communicator& world, Placement& placement) {
  for (const TransportKind* kind : placement.backend->transports) {
    if (placement.gpu_memory.sharers > 1 && !kind->serves_shared_gpus) continue;
    const std::string fault = fault_of(*kind, world, placement);
    if (fault.empty()) return *kind;
    if (kind->library == nullptr) continue;
    placement.warnings.push_back(fmt::format("{} is not used: {}", kind->library, fault));
  }
  return host_mpi;
}

const TransportKind& named_transport(const Communicator& world, const RunOptions& options,
                                     Placement& placement) {
  const std::vector<const TransportKind*> kinds = transport_kinds();
  const TransportKind& kind = **std::ranges::find(kinds, options.transport, &TransportKind::name);
  const std::string fault = fault_of(kind, world, placement);
  if (fault.empty()) return kind;
  const std::string message = fmt::format(
      "--transport {} cannot be used: {}; --transport mpi always can", kind.name, fault);
  const bool was_asked_for = !placement.on_gpu() && placement.why_no_gpu.empty();
  if (was_asked_for || !placement.mix.empty()) throw AgreedError(ExitStatus::bad_input, message);
  if (!options.dry_run || !placement.on_gpu()) throw AgreedError(ExitStatus::environment, message);
  placement.warnings.push_back("this plan cannot run here: " + message);
  return kind;
}

}  // namespace

void choose_transport(const Communicator& world, const RunOptions& options, bool exchanges_data,
                      Placement& placement) {
  const bool links_gpus = exchanges_data && world.size() > 1 && placement.mix.empty() &&
                          placement.gpu_memory.total_bytes > 0;
  if (options.transport != "auto") {
    placement.transport = &named_transport(world, options, placement);
  } else if (links_gpus) {
    placement.transport = &best_transport(world, placement);
  }
  if (links_gpus) placement.gpu_memory.free_bytes -= placement.transport->reserve_bytes;
}

}  // namespace assay
