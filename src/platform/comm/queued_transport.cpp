#include "platform/comm/queued_transport.hpp"

#include <utility>

namespace assay {
namespace {

/// Implements a begin()/end() interface on a side stream. begin() forks the work from the main
/// stream, and end() joins it again.
template <class Interface, class... Arguments>
class SideStreamAdapter final : public Interface {
 public:
  SideStreamAdapter(Stream& main, Stream& side, std::function<void(Arguments...)> work)
      : main_(main), side_(side), work_(std::move(work)) {}

  void begin(Arguments... arguments) override {
    side_.wait_for(main_);
    work_(arguments...);
  }
  void end() override { main_.wait_for(side_); }

 private:
  Stream& main_;
  Stream& side_;
  std::function<void(Arguments...)> work_;
};

}  // namespace

std::unique_ptr<Exchange> QueuedTransport::plan_exchange(std::vector<Swap> swaps) {
  return std::make_unique<SideStreamAdapter<Exchange, const double*, double*>>(
      device_.stream(), side_stream(), make_swapper(swaps));
}

std::unique_ptr<ScalarAllReduce> QueuedTransport::plan_all_reduce() {
  return std::make_unique<SideStreamAdapter<ScalarAllReduce, double*>>(
      device_.stream(), side_stream(),
      [&channel = side_channel()](double* value) { channel.sum(value, 1); });
}

void QueuedTransport::connect() {
  // A rank may arrive late because it has been computing, which must not count against the step.
  communicator().barrier();
  for (const auto& connect_one : std::exchange(unconnected_, {})) {
    const auto step = communicator().enter_step("connecting the transport");
    connect_one();
  }
}

Channel& QueuedTransport::side_channel() {
  if (!side_channel_) side_channel_ = open_channel(communicator(), side_stream(), sizeof(double));
  return *side_channel_;
}

}  // namespace assay
