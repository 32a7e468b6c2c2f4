#pragma once

#include "harness/recording/recorder.hpp"
#include "platform/comm/transport.hpp"

namespace assay {

/// The error of a transport that was started, and did not work.
class TransportFailure : public AgreedError {
 public:
  TransportFailure(const std::string& message, RankFailure first)
      : AgreedError(ExitStatus::environment, message),
        first_(std::make_shared<RankFailure>(std::move(first))) {}
  /// The rank that failed first.
  const RankFailure& first() const { return *first_; }

 private:
  /// Shared, because copying an exception must not throw.
  std::shared_ptr<const RankFailure> first_;
};

/// Collective: starts a transport, and tests it with an exchange, a broadcast and an all-gather.
/// Throws TransportFailure if the library reports an error, delivers a wrong value, or gives up
/// after `timeout_s`. If the library cannot give up, the watchdog ends the job.
std::unique_ptr<Network> start_and_test(const TransportKind& kind, const Communicator& world,
                                        Device& device, double timeout_s);

}  // namespace assay
