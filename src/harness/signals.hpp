#pragma once

#include <csignal>
#include <functional>
#include <thread>

namespace assay {

/// Holds back the signals that ask a run to end, here and in all threads started later.
sigset_t block_stop_signals();

/// Waits for blocked signals on a thread of its own, so the handler may do anything, and runs at
/// once even if the main thread is stuck in a kernel or in MPI.
class SignalWatch {
 public:
  SignalWatch(const sigset_t& signals, std::function<void(int)> handler);

 private:
  std::jthread thread_;
};

}  // namespace assay
