#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "platform/comm/transport.hpp"

namespace assay {

/// The limit on NCCL's thread blocks. Each block takes an SM from the benchmark, and needs buffers
/// in every communicator.
constexpr int max_nccl_blocks = 8;

/// A queued broadcast's thread blocks spin until the root is ready. So a broadcast of at least this
/// size is preceded by a tiny broadcast, which does the waiting with a single thread block.
constexpr std::int64_t min_announced_bytes = 1 << 20;

/// The base of transports that only queue their work, such as NCCL. Exchanges and all-reduces run
/// in order on one side stream, which overlaps the main stream.
class QueuedTransport : public Transport {
 public:
  QueuedTransport(const Communicator& communicator, Device& device)
      : Transport(communicator), device_(device) {}

  bool is_queued() const override { return device_.works_in_background(); }
  std::unique_ptr<Exchange> plan_exchange(std::vector<Swap> swaps) final;
  std::unique_ptr<ScalarAllReduce> plan_all_reduce() final;
  void connect() override;

 protected:
  /// A function that queues an exchange's sends and receives on side_stream().
  using Swapper = std::function<void(const double* send, double* receive)>;
  virtual Swapper make_swapper(const std::vector<Swap>& swaps) = 0;

  Device& device() const { return device_; }
  Stream& side_stream() const { return *side_stream_; }
  /// A channel of all the transport's ranks, on side_stream().
  Channel& side_channel();

  /// Defers an object's collective set-up to connect(). An object that is destroyed before then is
  /// skipped.
  template <class Made>
  std::shared_ptr<Made> connected_later(std::shared_ptr<Made> made) {
    unconnected_.emplace_back([weak = std::weak_ptr<Made>(made)] {
      if (const std::shared_ptr<Made> alive = weak.lock()) alive->connect();
    });
    return made;
  }

 private:
  Device& device_;
  /// High priority lets communication kernels be scheduled while the compute kernels that they
  /// overlap are running.
  std::unique_ptr<Stream> side_stream_ = device_.make_stream(Priority::highest);
  std::shared_ptr<Channel> side_channel_;
  std::vector<std::function<void()>> unconnected_;
};

}  // namespace assay
