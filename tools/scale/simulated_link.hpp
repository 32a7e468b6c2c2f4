#pragma once

#include <cstdint>

#include "base/stopwatch.hpp"
#include "platform/device/kernel_factory.hpp"
#include "scale/fabric.hpp"

namespace assay::scale {

/// Keeps the host busy until `clock` shows `time_s`.
inline void spend(const Stopwatch& clock, double time_s) {
  while (clock.elapsed_s() < time_s) {
  }
}

/// A copy in device memory. An end that is marked as a ring is a circular buffer of ring_bytes,
/// which represents another rank's memory.
struct Transfer {
  static constexpr std::int64_t ring_bytes = std::int64_t{1} << 27;  // Larger than any cache.

  void* to = nullptr;
  const void* from = nullptr;
  std::int64_t bytes = 0;
  bool to_is_ring = false;
  bool from_is_ring = false;
};

/// Takes the time that a network link and the ranks behind it would take. All methods are local,
/// and queued on the stream given at creation.
class SimulatedLink {
 public:
  static constexpr int clocks = 128;
  virtual ~SimulatedLink() = default;

  /// Copies the data, and takes at least the time in `cost`.
  virtual void send(const Transfer& transfer, const Cost& cost) = 0;
  /// On a device without background work: completes the transfer if it is due, and returns whether
  /// it is still pending.
  virtual bool advance() { return false; }

  /// Makes the stream wait for a call of an empty function on the host.
  virtual void call_host() {}

  /// A numbered clock measures the stream's time between start() and stop().
  virtual void start(int clock) = 0;
  virtual void stop(int clock) = 0;
  /// Delays the next transfer by `factor` times the clock's latest measurement.
  virtual void delay(int clock, double factor) = 0;
};

/// The last argument limits the thread blocks of a transfer on a GPU.
inline constexpr KernelFactory<SimulatedLink, Stream&, int> make_simulated_link{"scale_link"};

}  // namespace assay::scale
