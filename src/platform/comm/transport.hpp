#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "platform/comm/channel.hpp"
#include "platform/comm/communicator.hpp"
#include "platform/comm/host_channel.hpp"
#include "platform/device/device.hpp"

namespace assay {

/// One neighbour's part of an exchange: `count` values are sent to `rank` and `count` are received
/// from it, at `offset` in the send and receive arrays.
struct Swap {
  int rank;
  int offset;
  int count;
};

/// A fixed pattern of sends and receives with neighbouring ranks, such as a halo exchange. It is
/// collective over those ranks, and ordered on the main stream.
class Exchange {
 public:
  virtual ~Exchange() = default;
  /// Work queued between begin() and end() overlaps the transfer, and must not touch either array.
  virtual void begin(const double* send, double* receive) = 0;
  /// Work queued after end() sees the received values. May block the host.
  virtual void end() = 0;
};

/// An in-place all-reduce that adds up one value in device memory. It is collective, and ordered on
/// the main stream.
class ScalarAllReduce {
 public:
  virtual ~ScalarAllReduce() = default;
  /// Work queued between begin() and end() must not touch the value. If the transport is not
  /// queued, begin() blocks and does the whole all-reduce.
  virtual void begin(double* value) = 0;
  virtual void end() {}
};

/// Moves device memory between ranks. Its factory methods are local, and the transport must outlive
/// the objects that they return.
class Transport {
 public:
  explicit Transport(Communicator communicator) : communicator_(std::move(communicator)) {}
  virtual ~Transport() = default;
  const Communicator& communicator() const { return communicator_; }
  /// Whether exchanges and all-reduces only queue their work, so that Device::capture can record
  /// them in a graph.
  virtual bool is_queued() const { return false; }

  /// Declares that no compute kernel will overlap the transfers, so they may use all SMs. Call this
  /// before any factory method.
  virtual void expect_no_overlap() {}

  /// Creates a channel for a subset of this transport's ranks, and messages of up to `max_bytes`.
  virtual std::shared_ptr<Channel> open_channel(const Communicator& group, Stream& stream,
                                                std::int64_t max_bytes) = 0;
  /// Returns null for a group of one rank.
  virtual std::unique_ptr<HostChannel> open_host_channel(const Communicator& group) {
    return make_mpi_host_channel(group);
  }
  virtual std::unique_ptr<Exchange> plan_exchange(std::vector<Swap> swaps) = 0;
  virtual std::unique_ptr<ScalarAllReduce> plan_all_reduce() = 0;
  /// Collective and blocking: sets up the channels and exchanges created since the previous call.
  /// It must come before their first use.
  virtual void connect() {}

 private:
  Communicator communicator_;
};

/// The job-wide state of a transport that has been started. It must outlive the Transports that it
/// opens.
class Network {
 public:
  virtual ~Network() = default;
  /// Local: opens a transport for a subset of the job's ranks.
  virtual std::unique_ptr<Transport> open(const Communicator& group) = 0;
  /// Local: as open(), for the test messages. If the library can interrupt its operations, each
  /// then blocks until it is done, and throws EnvironmentError after an error or after `timeout_s`.
  /// A timeout of 0 means none.
  virtual std::unique_ptr<Transport> open_for_test(const Communicator& group,
                                                   double /*timeout_s*/) {
    return open(group);
  }
  /// Local: after a failed test, cancels the operations in flight, if the library can. Until then,
  /// any call that waits for the device may hang, such as the release of a buffer.
  virtual void abort() {}
  /// Local and thread-safe: the message of an asynchronous error, or an empty string.
  virtual std::string async_error() { return {}; }
};

/// Describes one value of --transport: a way to move device memory between ranks.
struct TransportKind {
  const char* name;
  /// Starts the transport. Collective over the whole job. Throws EnvironmentError.
  std::unique_ptr<Network> (*start)(const Communicator&, Device&);
  /// Local: throws EnvironmentError if the transport cannot serve a job of this many ranks here.
  void (*require)(int ranks) = nullptr;
  /// Local: the reason why even a test message might crash the job, or an empty string.
  /// `--transport auto` skips a transport that gives a reason.
  std::string (*crash_risk)(bool are_gpus_isolated) = nullptr;
  /// The name of the transport's own library, if any, and a function that returns its version. The
  /// function may throw EnvironmentError.
  const char* library = nullptr;
  std::string (*version)() = nullptr;
  /// Whether `--transport auto` may choose this transport at all, and when ranks share a GPU.
  bool is_automatic = true;
  bool serves_shared_gpus = true;
  /// The memory on each GPU that plans must leave free for the transport's buffers.
  double reserve_bytes = 0;
  /// The limit on the total size of one rank's messages in one exchange.
  std::int64_t max_swap_bytes = std::int64_t{1} << 33;
};

/// MPI on host memory, which works with every backend. GPU data is staged through pinned buffers.
extern const TransportKind host_mpi;

}  // namespace assay
