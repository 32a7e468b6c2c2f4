#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/cuda/modules.hpp"
#include "backend/cuda/nccl_group.hpp"
#include "backend/cuda/transports.hpp"
#include "comm/mpi_channel.hpp"

namespace assay::cuda {
namespace {

std::shared_ptr<NcclGroup> open_group(const Communicator& ranks, Device& device, Stream& stream) {
  const NcclMember member{ranks.rank(), ranks.size(),
                          [ranks](const std::string& text) { return ranks.broadcast(text); }};
  return std::shared_ptr<NcclGroup>(reinterpret_cast<decltype(&assay_nccl_open)>(
      module_symbol("nccl", "assay_nccl_open"))(&device, &stream, &member));
}

class NcclTransport final : public Transport {
 public:
  NcclTransport(const Communicator& communicator, Device& device)
      : Transport(communicator), device_(device) {}

  std::unique_ptr<Exchange> plan_exchange(std::vector<Swap> swaps) override {
    return std::make_unique<QueuedExchange>(*this, std::move(swaps));
  }

  /// Channels of one group on one stream take turns anyway, and so share a communicator.
  std::shared_ptr<Channel> open_channel(const Communicator& group, Stream& stream,
                                        std::int64_t /*most_bytes*/) override {
    if (group.size() == 1) return make_lone_channel();
    const auto known = std::find_if(channels_.begin(), channels_.end(), [&](const Opened& opened) {
      return opened.ranks == &group.handle() && opened.stream == &stream;
    });
    if (known != channels_.end()) return known->channel.lock();
    std::shared_ptr<NcclGroup> channel = open_group(group, device_, stream);
    channels_.push_back({&group.handle(), &stream, channel});
    return channel;
  }

  void connect() override {
    for (const Opened& opened : channels_) opened.channel.lock()->connect();
  }

  void all_reduce(double* value) override {
    sums_->connect();
    sums_->sum(value, 1);
    traffic().all_reduces += 1;
  }

 private:
  struct Opened {
    const MpiHandle* ranks;
    const Stream* stream;
    std::weak_ptr<NcclGroup> channel;  ///< It must not outlive the stream.
  };

  class QueuedExchange final : public Exchange {
   public:
    QueuedExchange(NcclTransport& owner, std::vector<Swap> swaps)
        : owner_(owner), swaps_(std::move(swaps)) {}

    void begin(const double* send, double* receive) override {
      owner_.swaps_->connect();
      owner_.swap_stream_->wait_for(owner_.device_.stream());
      owner_.swaps_->exchange(swaps_, send, receive);
      owner_.traffic().add(swaps_);
    }
    void end() override { owner_.device_.stream().wait_for(*owner_.swap_stream_); }

   private:
    NcclTransport& owner_;
    std::vector<Swap> swaps_;
  };

  Device& device_;
  /// Its kernels must get their turn during the ones that they overlap.
  std::unique_ptr<Stream> swap_stream_ = device_.make_stream(Priority::highest);
  std::shared_ptr<NcclGroup> sums_ = open_group(communicator(), device_, device_.stream());
  std::shared_ptr<NcclGroup> swaps_ = open_group(communicator(), device_, *swap_stream_);
  std::vector<Opened> channels_;
};

/// Such as "2.28.3".
std::string nccl_version() {
  const int code = reinterpret_cast<decltype(&assay_nccl_version)>(
      module_symbol("nccl", "assay_nccl_version"))();
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

std::unique_ptr<Transport> make_nccl(const Communicator& communicator, Device& device) {
  if (communicator.size() == 1) return host_mpi.make(communicator, device);
  return std::make_unique<NcclTransport>(communicator, device);
}

void require_nccl(int /*ranks*/) { nccl_version(); }

}  // namespace

constexpr TransportKind nccl = {.name = "nccl",
                                .make = make_nccl,
                                .require = require_nccl,
                                .library = "NCCL",
                                .version = nccl_version,
                                .serves_shared_gpus = false,
                                // The buffers of up to five communicators.
                                .reserve_bytes = 1e9};

}  // namespace assay::cuda
