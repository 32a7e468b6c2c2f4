#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <ranges>
#include <utility>

#include "platform/backend/cuda/modules.hpp"
#include "platform/backend/cuda/nccl_group.hpp"
#include "platform/backend/cuda/transports.hpp"
#include "platform/comm/mpi_transport.hpp"
#include "platform/comm/queued_transport.hpp"

namespace assay::cuda {
namespace {

class NcclNetwork final : public Network {
 public:
  explicit NcclNetwork(Device& device) : device_(device) {}

  std::unique_ptr<Transport> open(const Communicator& group) override {
    return open_with(group, {});
  }
  std::unique_ptr<Transport> open_for_test(const Communicator& group, double timeout_s) override {
    return open_with(group, {.test_timeout_s = timeout_s});
  }

  std::shared_ptr<NcclGroup> open_group(const Communicator& ranks, Stream& stream,
                                        const NcclOptions& options) {
    const GroupMember member(ranks);
    NcclGroup* const group = reinterpret_cast<decltype(&assay_nccl_open)>(
        module_symbol("nccl", "assay_nccl_open"))(&device_, &stream, &member, &options);
    const std::lock_guard lock(mutex_);
    groups_.push_back(group);
    return {group, [this, ranks](NcclGroup* closed) {
              const auto step = ranks.enter_step("NCCL's tear-down");
              forget(closed);
              delete closed;
            }};
  }

  /// An abort frees GPU memory, which waits for the kernels of all communicators. In a test only
  /// the newest communicator can have a kernel that is stuck, so that one goes first.
  void abort() override {
    const std::lock_guard lock(mutex_);
    for (NcclGroup* group : groups_ | std::views::reverse) group->abort();
  }

  std::string async_error() override {
    const std::lock_guard lock(mutex_);
    for (NcclGroup* group : groups_) {
      if (std::string async_error = group->async_error(); !async_error.empty()) return async_error;
    }
    return {};
  }

 private:
  std::unique_ptr<Transport> open_with(const Communicator& group, const NcclOptions& options);

  void forget(NcclGroup* group) {
    const std::lock_guard lock(mutex_);
    std::erase(groups_, group);
  }

  Device& device_;
  std::mutex mutex_;
  std::vector<NcclGroup*> groups_;
};

class NcclTransport final : public QueuedTransport {
 public:
  NcclTransport(const Communicator& communicator, Device& device, NcclNetwork& network,
                const NcclOptions& options)
      : QueuedTransport(communicator, device), network_(network), options_(options) {}

  void expect_no_overlap() override { options_.is_alone = true; }

  /// Channels of one group on one stream are serialised anyway, so they share an NCCL communicator.
  std::shared_ptr<Channel> open_channel(const Communicator& group, Stream& stream,
                                        std::int64_t /*max_bytes*/) override {
    if (group.size() == 1) return make_single_rank_channel();
    std::erase_if(channels_, [](const Opened& opened) { return opened.channel.expired(); });
    const auto known = std::find_if(channels_.begin(), channels_.end(), [&](const Opened& opened) {
      return opened.ranks == &group.handle() && opened.stream == &stream;
    });
    if (known != channels_.end()) return known->channel.lock();
    std::shared_ptr<NcclGroup> channel =
        connected_later(network_.open_group(group, stream, options_));
    // The side stream's channel is not ordered with the others. It is HPCG's only channel, and a
    // CUDA graph cannot wait for an event recorded outside the graph.
    if (&stream != &side_stream()) channel->order_after(*last_operation_);
    channels_.push_back({&group.handle(), &stream, channel});
    return channel;
  }

 private:
  struct Opened {
    const MpiHandle* ranks;
    const Stream* stream;
    /// Weak, because the channel must not outlive the stream.
    std::weak_ptr<NcclGroup> channel;
  };

  struct Neighbours {
    NcclGroup* group;
    std::vector<Swap> swaps;
    void connect() const { group->connect_peers(swaps); }
  };

  Swapper make_swapper(const std::vector<Swap>& swaps) override {
    const auto neighbours = connected_later(
        std::make_shared<Neighbours>(Neighbours{&static_cast<NcclGroup&>(side_channel()), swaps}));
    return [neighbours](const double* send, double* receive) {
      neighbours->group->exchange(neighbours->swaps, send, receive);
    };
  }

  NcclNetwork& network_;
  NcclOptions options_;
  /// NCCL communicators that run concurrently on a GPU may deadlock. So each operation waits for
  /// the one queued before it, and all ranks queue their operations in the same order.
  std::unique_ptr<Event> last_operation_ = device().make_event();
  std::vector<Opened> channels_;
};

std::unique_ptr<Transport> NcclNetwork::open_with(const Communicator& group,
                                                  const NcclOptions& options) {
  if (group.size() == 1) return make_mpi_transport(group, device_);
  return std::make_unique<NcclTransport>(group, device_, *this, options);
}

/// NCCL's version, such as "2.28.3".
std::string nccl_version() {
  const int code = reinterpret_cast<decltype(&assay_nccl_version)>(
      module_symbol("nccl", "assay_nccl_version"))();
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

std::unique_ptr<Network> start_nccl(const Communicator& /*job*/, Device& device) {
  // From 2.26 on, NCCL can order the launches of several communicators itself. That feature crashes
  // driver 580 in a CUDA graph with programmatic dependent launches, so it is turned off.
  ::setenv("NCCL_LAUNCH_ORDER_IMPLICIT", "0", 1);
  // The values 0 and 1 would override each communicator's own choice of blocking or non-blocking.
  // Unlike an unset variable, another value also overrides nccl.conf.
  ::setenv("NCCL_COMM_BLOCKING", "-1", 1);
  return std::make_unique<NcclNetwork>(device);
}

}  // namespace

constexpr TransportKind nccl = {.name = "nccl",
                                .start = start_nccl,
                                .require = [](int /*ranks*/) { nccl_version(); },
                                .library = "NCCL",
                                .version = nccl_version,
                                .serves_shared_gpus = false,
                                // Room for the buffers of up to five communicators.
                                .reserve_bytes = 1e9};

}  // namespace assay::cuda
