#include "harness/signals.hpp"

#include <ctime>

namespace assay {

sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  // At a job's time limit, Grid Engine sends SIGUSR1, LSF sends SIGUSR2, and Flux sends SIGALRM.
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM}) {
    sigaddset(&signals, signal);
  }
  // sigwait() receives a blocked signal even if it is ignored, which would defeat nohup.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

SignalWatch::SignalWatch(const sigset_t& signals, std::function<void(int)> handler)
    : thread_([signals, handler = std::move(handler)](const std::stop_token& stop) {
        // On destruction, the thread sends itself a signal to end sigwait().
        const std::stop_callback wake(stop,
                                      [self = pthread_self()] { pthread_kill(self, SIGUSR2); });
        int signal = 0;
        if (sigwait(&signals, &signal) == 0 && !stop.stop_requested()) handler(signal);
      }) {}

}  // namespace assay
