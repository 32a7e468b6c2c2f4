#include "scale/network_emulator.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "base/stopwatch.hpp"
#include "platform/comm/mpi_channel.hpp"
#include "platform/comm/queued_transport.hpp"
#include "platform/device/buffer.hpp"
#include "scale/simulated_link.hpp"

namespace assay::scale {
namespace {

/// The state that all of a simulated rank's channels share.
struct SimContext {
  SimContext(Device& on, const Fabric& links, OtherRanks ranks)
      : device(on), fabric(links), others(std::move(ranks)) {
    std::vector<std::byte> bytes(Transfer::ring_bytes);
    for (std::size_t at = 0; at < bytes.size(); at += others.pattern.size()) {
      std::memcpy(&bytes[at], others.pattern.data(),
                  std::min(others.pattern.size(), bytes.size() - at));
    }
    source = {device, bytes};
    sink = {device, bytes};
  }

  Transfer arriving(void* data, std::int64_t bytes) const {
    return {data, source.data(), bytes, false, true};
  }
  Transfer leaving(const void* data, std::int64_t bytes) const {
    return {sink.data(), data, bytes, true, false};
  }

  /// In a graph, NCCL starts each network operation from a callback on the host.
  void await_callback(SimulatedLink& link, std::span<const int> group) const {
    if (fabric.waits_for_callbacks && fabric.crosses_network(group)) link.call_host();
  }

  Device& device;
  Fabric fabric;
  OtherRanks others;
  Buffer<std::byte> source;
  Buffer<std::byte> sink;
  /// As with NCCL, each operation waits for the previous one.
  std::unique_ptr<Event> last_operation = device.make_event();
};

void finish(SimulatedLink& link) {
  while (link.advance()) {
  }
}

class EmulatedChannel final : public Channel {
 public:
  EmulatedChannel(SimContext& context, Communicator group, Stream& stream, bool is_serialized)
      : context_(context),
        is_serialized_(is_serialized),
        group_(std::move(group)),
        ranks_(group_.job_ranks()),
        stream_(stream),
        link_(make_simulated_link(context.device, stream, context.fabric.channels)) {}

  bool is_queued() const override { return context_.device.works_in_background(); }

  /// If another rank is the root, its work is modelled as a delay: this rank's latest time for work
  /// of the nearest size, scaled to the size.
  void on_root(bool is_root, RootWork which, const std::function<void()>& work) override {
    constexpr int sizes = 32;
    const int clock = which.part * sizes + std::ilogb(which.size);
    if (is_root) {
      link_->start(clock);
      work();
      link_->stop(clock);
      measured_sizes_[clock] = which.size;
      return;
    }
    const auto nearest = std::ranges::min_element(
        measured_sizes_, {}, [&](const auto& known) { return std::abs(known.first - clock); });
    if (nearest == measured_sizes_.end() || nearest->first / sizes != which.part) return;
    link_->delay(nearest->first, which.size / nearest->second);
  }

  void begin_broadcast(void* data, std::int64_t bytes, int root) override {
    message_ = data;
    is_theirs_ = root != group_.rank();
    Cost cost = context_.fabric.broadcast(ranks_, static_cast<double>(bytes));
    if (bytes >= min_announced_bytes) {
      cost.latency_s += context_.fabric.broadcast(ranks_, broadcast_unit_bytes).total_s() +
                        context_.fabric.late_s;
    }
    send(is_theirs_ ? context_.arriving(data, bytes) : context_.leaving(data, bytes), cost);
  }
  bool advance_broadcast() override { return link_->advance(); }
  void end_broadcast() override {
    finish(*link_);
    if (context_.others.amend) context_.others.amend(group_, stream_, message_, is_theirs_);
  }

  void all_gather(const Shares& shares) override {
    auto* const data = static_cast<std::byte*>(shares.data);
    const std::int64_t all = shares.starts.back() * shares.item_bytes;
    const std::int64_t begin = shares.starts[group_.rank()] * shares.item_bytes;
    const std::int64_t end = shares.starts[group_.rank() + 1] * shares.item_bytes;
    Cost cost = context_.fabric.all_gather(ranks_, static_cast<double>(all));
    if (all >= min_announced_bytes) cost.latency_s += context_.fabric.late_s;
    for (const Transfer& transfer :
         {context_.arriving(data, begin), context_.arriving(data + end, all - end),
          context_.leaving(data + begin, end - begin)}) {
      if (transfer.bytes == 0) continue;
      const double share = static_cast<double>(transfer.bytes) / static_cast<double>(all);
      send(transfer, {share * cost.latency_s, share * cost.bandwidth_s});
      finish(*link_);
    }
  }

  void scatter(const Shares& shares, int root) override {
    const std::int64_t bytes = shares.starts.back() * shares.item_bytes;
    if (bytes == 0) return;
    begin_broadcast(shares.data, bytes, root);
    finish(*link_);
  }

  void sum(double* values, int count) override { reduce(values, count * std::int64_t{8}); }
  void sum(float* values, int count) override { reduce(values, count * std::int64_t{4}); }

 private:
  void send(const Transfer& transfer, const Cost& cost) {
    if (is_serialized_) context_.last_operation->hold(stream_);
    // Only the side stream's operations, which are not serialised, are part of a graph.
    if (!is_serialized_) context_.await_callback(*link_, ranks_);
    // A group of one rank on the multi-rank code path moves no data.
    if (ranks_.size() > 1) link_->send(transfer, cost);
    if (is_serialized_) context_.last_operation->record(stream_);
  }
  /// An all-reduce to which the other ranks contribute zeros.
  void reduce(const void* values, std::int64_t bytes) {
    send(context_.leaving(values, bytes),
         context_.fabric.all_reduce(ranks_, static_cast<double>(bytes)));
    finish(*link_);
  }

  SimContext& context_;
  bool is_serialized_;
  Communicator group_;
  std::vector<int> ranks_;
  Stream& stream_;
  std::unique_ptr<SimulatedLink> link_;
  std::map<int, double> measured_sizes_;  ///< The size of the work that each clock timed.
  void* message_ = nullptr;
  bool is_theirs_ = false;
};

class EmulatedHostChannel final : public HostChannel {
 public:
  EmulatedHostChannel(SimContext& context, const Communicator& group)
      : context_(context), ranks_(group.job_ranks()) {}

  void all_reduce_maxloc(void* record, int bytes) override {
    const Stopwatch clock;
    context_.others.offer_better(record);
    if (!maxloc_s_) maxloc_s_ = context_.fabric.host_maxloc_s(ranks_, bytes);
    spend(clock, *maxloc_s_);
  }

  void sum(std::span<double> values) override {
    if (ranks_.size() == 1) return;
    const Stopwatch clock;
    const std::vector<std::byte>& pattern = context_.others.pattern;
    const std::span theirs(reinterpret_cast<const double*>(pattern.data()),
                           pattern.size() / sizeof(double));
    for (std::span<double> rest = values; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), theirs.size() - next_);
      std::ranges::transform(rest.first(count), theirs.subspan(next_), rest.begin(), std::plus());
      rest = rest.subspan(count);
      next_ = (next_ + count) % theirs.size();
    }
    spend(clock, context_.fabric.host_all_reduce(ranks_, static_cast<double>(values.size_bytes()))
                     .total_s());
  }

 private:
  SimContext& context_;
  std::vector<int> ranks_;
  std::optional<double> maxloc_s_;  ///< All records have one size.
  std::size_t next_ = 0;            ///< The next value to take from the pattern.
};

class NetworkEmulator final : public QueuedTransport {
 public:
  NetworkEmulator(const Communicator& job, Device& device, const Fabric& fabric, OtherRanks others,
                  bool forces_multi_rank_path)
      : QueuedTransport(job, device),
        context_(device, fabric, std::move(others)),
        forces_multi_rank_path_(forces_multi_rank_path) {}

  std::shared_ptr<Channel> open_channel(const Communicator& group, Stream& stream,
                                        std::int64_t /*max_bytes*/) override {
    if (is_single_rank(group)) return make_single_rank_channel();
    return std::make_shared<EmulatedChannel>(context_, group, stream, &stream != &side_stream());
  }
  std::unique_ptr<HostChannel> open_host_channel(const Communicator& group) override {
    return is_single_rank(group) ? nullptr : std::make_unique<EmulatedHostChannel>(context_, group);
  }

 private:
  bool is_single_rank(const Communicator& group) const {
    return group.size() == 1 && !forces_multi_rank_path_;
  }

  /// A halo exchange in which each neighbour returns the data that it was sent.
  Swapper make_swapper(const std::vector<Swap>& swaps) override {
    std::int64_t bytes = 0;
    std::vector<int> group = {communicator().rank()};
    for (const Swap& swap : swaps) {
      bytes += swap.count * std::int64_t{sizeof(double)};
      group.push_back(swap.rank);
    }
    return [this, bytes, group, cost = context_.fabric.exchange(communicator().rank(), swaps)](
               const double* send, double* receive) {
      context_.await_callback(*link_, group);
      link_->send({receive, send, bytes}, cost);
      finish(*link_);
    };
  }

  SimContext context_;
  bool forces_multi_rank_path_;
  std::unique_ptr<SimulatedLink> link_ =
      make_simulated_link(device(), side_stream(), context_.fabric.channels);
};

}  // namespace

std::unique_ptr<Transport> make_network_emulator(const Communicator& job, Device& device,
                                                 const Fabric& fabric, OtherRanks others,
                                                 bool forces_multi_rank_path) {
  return std::make_unique<NetworkEmulator>(job, device, fabric, std::move(others),
                                           forces_multi_rank_path);
}

}  // namespace assay::scale
