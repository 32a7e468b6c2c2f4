#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "comm/channel.hpp"
#include "comm/communicator.hpp"
#include "device/device.hpp"

namespace assay {

/// `count` values go to `rank`, and as many come back, at `offset` in both arrays.
struct Swap {
  int rank;
  int offset;
  int count;
};

/// A fixed set of swaps with neighbours. Collective over them, and ordered on the main stream.
class Exchange {
 public:
  virtual ~Exchange() = default;
  /// Work queued between begin and end overlaps the transfer, and must leave both arrays alone.
  virtual void begin(const double* send, double* receive) = 0;
  /// Work queued after this sees the received values. May block the host.
  virtual void end() = 0;
};

/// What this rank has sent.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t all_reduces = 0;

  void add(const std::vector<Swap>& swaps) {
    messages += std::ssize(swaps);
    for (const Swap& swap : swaps) bytes += swap.count * std::int64_t{sizeof(double)};
  }
};

/// Moves device memory between ranks. It must outlive its exchanges.
class Transport {
 public:
  explicit Transport(Communicator communicator) : communicator_(std::move(communicator)) {}
  virtual ~Transport() = default;
  const Communicator& communicator() const { return communicator_; }

  /// Local: for some of this transport's ranks, and messages of up to `most_bytes`.
  virtual std::shared_ptr<Channel> open_channel(const Communicator& group, Stream& stream,
                                                std::int64_t most_bytes) = 0;
  /// Collective and blocking: after all channels are open, and before any is used or closed.
  virtual void connect() {}

  /// Local. Every rank must take part in the first exchange.
  virtual std::unique_ptr<Exchange> plan_exchange(std::vector<Swap> swaps) = 0;
  /// Collective: sums one value of device memory over the ranks, in place and in the main stream's
  /// order. May block the host.
  virtual void all_reduce(double* value) = 0;
  /// Local: the traffic since the last call.
  Traffic take_traffic() { return std::exchange(traffic_, {}); }

 protected:
  Traffic& traffic() { return traffic_; }

 private:
  Communicator communicator_;
  Traffic traffic_;
};

/// A way to move device memory between ranks. Its functions are local.
struct TransportKind {
  const char* name;
  std::unique_ptr<Transport> (*make)(const Communicator&, Device&);
  /// Throws EnvironmentError if it cannot serve a job of so many ranks here.
  void (*require)(int ranks) = nullptr;
  /// A library of its own, as messages name it, and its version. That may throw EnvironmentError.
  const char* library = nullptr;
  std::string (*version)() = nullptr;
  bool serves_shared_gpus = true;
  /// Of each GPU's memory, which plans must leave to it.
  double reserve_bytes = 0;
};

/// MPI on host memory, which serves every backend. A GPU's data is staged through pinned buffers.
extern const TransportKind host_mpi;

}  // namespace assay
