#include <nccl.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <exception>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "platform/backend/cuda/nccl_group.hpp"
#include "platform/backend/cuda/runtime/cuda_device.hpp"
#include "platform/device/buffer.hpp"

namespace assay {
namespace {

std::string describe_nccl(ncclResult_t status) {
  const std::string detail = ncclGetLastError(nullptr);
  return "NCCL failed: " + (detail.empty() ? ncclGetErrorString(status) : detail);
}

/// A non-blocking communicator returns ncclInProgress from a call that it finishes on a thread.
bool is_error(ncclResult_t status) { return status != ncclSuccess && status != ncclInProgress; }

void check_nccl(ncclResult_t status) {
  if (is_error(status)) throw EnvironmentError(describe_nccl(status));
}

ncclUniqueId share_new_id(const GroupMember& member) {
  ncclUniqueId id{};
  // If rank 0 cannot get an id, it broadcasts an empty string, so that the other ranks do not wait
  // for it.
  const ncclResult_t status = member.rank == 0 ? ncclGetUniqueId(&id) : ncclSuccess;
  const std::string text =
      member.broadcast_text(is_error(status) ? "" : std::string(id.internal, sizeof(id)));
  check_nccl(status);
  if (text.empty()) throw EnvironmentError("NCCL failed to start on the group's first rank");
  std::memcpy(id.internal, text.data(), sizeof(id));
  return id;
}

class Group final : public NcclGroup {
 public:
  Group(Device& device, Stream& stream, GroupMember member, const NcclOptions& options)
      : stream_(stream),
        member_(std::move(member)),
        is_alone_(options.is_alone),
        test_timeout_s_(options.test_timeout_s),
        zeros_(device, std::vector<double>(Channel::broadcast_unit_bytes)) {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  /// While an exception propagates, the communicator is aborted, so that this rank does not wait
  /// for the others.
  ~Group() override {
    if (std::uncaught_exceptions() > 0) abort();
    if (comm_ != nullptr) ncclCommDestroy(comm_);
  }

  void connect() override {
    const ncclUniqueId id = share_new_id(member_);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    if (!is_alone_) config.maxCTAs = max_nccl_blocks;
    // Only a non-blocking communicator can be aborted while it connects. It starts a thread for
    // every operation, so the benchmarks use blocking communicators, and rely on the watchdog.
    config.blocking = test_timeout_s_ ? 0 : 1;
    check_nccl(ncclCommInitRankConfig(&comm_, member_.size, id, member_.rank, &config));
    has_joined_ = true;
    finish_if_testing("create a communicator");
    // NCCL connects its ranks on first use. Do that now, outside any timed region.
    broadcast(zeros_.data(), Channel::broadcast_unit_bytes, 0);
    sum(zeros_.data(), 1);
    stream_.synchronize();
  }
  void connect_peers(std::span<const Swap> swaps) override {
    std::vector<Swap> greetings;
    for (const Swap& swap : swaps) {
      if (peers_.insert(swap.rank).second) greetings.push_back({swap.rank, 0, 1});
    }
    if (greetings.empty()) return;
    exchange(greetings, zeros_.data(), zeros_.data() + 1);
    stream_.synchronize();
  }
  void abort() override {
    has_joined_ = false;
    if (comm_ != nullptr) ncclCommAbort(std::exchange(comm_, nullptr));
  }
  void order_after(Event& last_operation) override { last_operation_ = &last_operation; }

  std::string async_error() override {
    ncclResult_t status = ncclSuccess;
    if (has_joined_ && ncclCommGetAsyncError(comm(), &status) != ncclSuccess) return {};
    return is_error(status) ? describe_nccl(status) : "";
  }

  bool is_queued() const override { return true; }

  void begin_broadcast(void* data, std::int64_t bytes, int root) override {
    if (!is_alone_ && bytes >= min_announced_bytes) {
      queue_group([&] { queue_broadcast(data, broadcast_unit_bytes, root); });
    }
    queue_group([&] { queue_broadcast(data, bytes, root); });
  }
  bool advance_broadcast() override { return false; }
  void end_broadcast() override {}

  /// Uses one broadcast per rank in general, because ncclAllGather needs equal shares and may make
  /// new connections in the middle of a run. From 2.29 on, NCCL fuses the broadcasts of a group
  /// into one kernel, which uses the same ring connections.
  void all_gather(const Shares& shares) override {
    const auto start = [&](int r) {
      return static_cast<std::byte*>(shares.data) + shares.starts[r] * shares.item_bytes;
    };
    const auto is_unequal = [&](int from, int to) {
      return to - from != shares.starts[1] - shares.starts[0];
    };
    queue_group([&] {
      if (is_alone_ &&
          std::ranges::adjacent_find(shares.starts, is_unequal) == shares.starts.end()) {
        check_nccl(ncclAllGather(start(member_.rank), start(0), start(1) - start(0), ncclChar,
                                 comm(), stream()));
        return;
      }
      for (int r = 0; r < member_.size; ++r) queue_broadcast(start(r), start(r + 1) - start(r), r);
    });
  }

  void sum(double* values, int count) override { sum_as(ncclDouble, values, count); }
  void sum(float* values, int count) override { sum_as(ncclFloat, values, count); }

  void exchange(std::span<const Swap> swaps, const double* send, double* receive) override {
    queue_group([&] {
      for (const auto& [rank, offset, count] : swaps) {
        check_nccl(ncclSend(send + offset, count, ncclDouble, rank, comm(), stream()));
        check_nccl(ncclRecv(receive + offset, count, ncclDouble, rank, comm(), stream()));
      }
    });
  }

 private:
  ncclComm_t comm() const { return comm_; }
  cudaStream_t stream() const { return cuda::queue_of(stream_).stream; }

  /// Queues some NCCL calls as one group, after the previous operation of any ordered communicator.
  template <class Calls>
  void queue_group(const Calls& calls) {
    if (last_operation_ != nullptr) last_operation_->hold(stream_);
    check_nccl(ncclGroupStart());
    try {
      calls();
    } catch (const EnvironmentError&) {
      ncclGroupEnd();  // NCCL would defer an abort to the end of an open group.
      throw;
    }
    check_nccl(ncclGroupEnd());
    finish_if_testing("deliver a test message");
    if (last_operation_ != nullptr) last_operation_->record(stream_);
  }

  /// Polls until NCCL has launched its last operation and the stream has run it. A kernel of NCCL
  /// whose link has failed spins forever, so the host must not block on the stream.
  void finish_if_testing(const char* action) {
    if (!test_timeout_s_) return;
    // Counting the pauses, and not reading the clock, leaves out any time for which the job was
    // suspended.
    constexpr std::chrono::duration<double> pause(0.002);
    for (std::int64_t pauses = 0;; ++pauses) {
      ncclResult_t status = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(comm(), &status));
      check_nccl(status);
      if (status == ncclSuccess && cudaStreamQuery(stream()) != cudaErrorNotReady) {
        stream_.synchronize();  // This reports any error of CUDA.
        return;
      }
      if (*test_timeout_s_ > 0 && static_cast<double>(pauses) * pause.count() > *test_timeout_s_) {
        const std::string warning = ncclGetLastError(nullptr);
        throw TimeoutError(std::string("NCCL did not ") + action + " within --start-timeout" +
                           (warning.empty() ? "" : ", and its last warning was: " + warning));
      }
      std::this_thread::sleep_for(pause);
    }
  }

  void queue_broadcast(void* data, std::int64_t bytes, int root) {
    if (bytes > 0) check_nccl(ncclBroadcast(data, data, bytes, ncclChar, root, comm(), stream()));
  }

  void sum_as(ncclDataType_t type, void* values, int count) {
    if (count == 0) return;
    queue_group(
        [&] { check_nccl(ncclAllReduce(values, values, count, type, ncclSum, comm(), stream())); });
  }

  Stream& stream_;
  GroupMember member_;
  bool is_alone_;
  std::optional<double> test_timeout_s_;
  /// The data of the messages that make connections. Freeing it waits for NCCL's kernels, so it
  /// must outlive the communicator.
  Buffer<double> zeros_;
  std::set<int> peers_;  ///< The ranks that connect_peers() has connected.
  Event* last_operation_ = nullptr;
  ncclComm_t comm_ = nullptr;
  std::atomic<bool> has_joined_ = false;
};

}  // namespace
}  // namespace assay

assay::NcclGroup* assay_nccl_open(assay::Device* device, assay::Stream* stream,
                                  const assay::GroupMember* member,
                                  const assay::NcclOptions* options) {
  return new assay::Group(*device, *stream, *member, *options);
}

int assay_nccl_version() {
  int version = 0;
  assay::check_nccl(ncclGetVersion(&version));
  return version;
}
