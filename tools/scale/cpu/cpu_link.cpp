#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "base/stopwatch.hpp"
#include "scale/simulated_link.hpp"

namespace assay::scale {
namespace {

/// As in MPI over shared memory, the receiver copies each message itself once it is ready.
class CpuLink final : public SimulatedLink {
 public:
  void send(const Transfer& transfer, const Cost& cost) override {
    transfer_ = transfer;
    bandwidth_s_ = cost.bandwidth_s;
    ready_s_ = clock_.elapsed_s() + std::exchange(delay_s_, 0) + cost.latency_s;
  }

  bool advance() override {
    const double now_s = clock_.elapsed_s();
    if (!transfer_ || now_s < ready_s_) return transfer_.has_value();
    const Transfer transfer = *transfer_;
    transfer_.reset();
    if (transfer.to_is_ring) return false;  // The receiver would copy an outgoing message.
    for (std::int64_t done = 0; done < transfer.bytes; done += Transfer::ring_bytes) {
      std::memcpy(static_cast<std::byte*>(transfer.to) + done,
                  static_cast<const std::byte*>(transfer.from) + (transfer.from_is_ring ? 0 : done),
                  std::min(Transfer::ring_bytes, transfer.bytes - done));
    }
    spend(clock_, now_s + bandwidth_s_);
    return false;
  }

  void start(int clock) override { measured_s_.at(clock) = -clock_.elapsed_s(); }
  void stop(int clock) override { measured_s_.at(clock) += clock_.elapsed_s(); }
  void delay(int clock, double factor) override { delay_s_ += factor * measured_s_.at(clock); }

 private:
  Stopwatch clock_;
  std::array<double, clocks> measured_s_{};
  std::optional<Transfer> transfer_;
  double delay_s_ = 0;
  double ready_s_ = 0;
  double bandwidth_s_ = 0;
};

}  // namespace

extern "C" const decltype(make_simulated_link)::Factory assay_cpu_scale_link =
    [](Device& /*device*/, Stream& /*stream*/,
       int /*max_blocks*/) -> decltype(make_simulated_link)::Made {
  return std::make_unique<CpuLink>();
};

}  // namespace assay::scale
