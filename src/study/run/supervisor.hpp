#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <string>

#include "base/errors.hpp"
#include "base/process.hpp"

namespace assay::study {

/// Thrown when a signal has asked the study to stop.
class Stopped : public Error {
 public:
  explicit Stopped(int signal);
};

/// How a program that had a time limit ended.
struct TimedExit : ExitInfo {
  bool timed_out = false;
  double wall_s = 0;
};

struct CapturedOutput {
  TimedExit exit;
  std::string out;
  std::string err;
};

/// Runs programs one at a time, and leaves none of their descendants behind. When a stop signal
/// comes, each method ends the running program and then throws Stopped.
class Supervisor {
 public:
  /// Calls `body` in a second process, which has a session of its own, and waits for it. If either
  /// process is killed, even by SIGKILL, the other one ends all programs that were started. Both
  /// processes return from here with the exit status, or throw. The caller must have blocked
  /// `stop_signals`, and must have only one thread.
  static int guard(const sigset_t& stop_signals, const std::function<int(const Supervisor&)>& body);

  /// Appends the program's standard output and error to these files, which may be the same file.
  TimedExit run(const CommandLine& command, const std::filesystem::path& out,
                const std::filesystem::path& err, double timeout_s) const;
  /// Runs a short command, and returns what it printed.
  CapturedOutput capture(const CommandLine& command,
                         const std::filesystem::path& input = "/dev/null") const;
  void pause(double seconds) const;
  /// Runs work that writes no file. A stop signal ends that work at once, wherever it is.
  void interruptible(const std::function<void()>& work) const;

 private:
  explicit Supervisor(const sigset_t& stop_signals) : stop_signals_(stop_signals) {}
  TimedExit run(const CommandLine& command, const std::filesystem::path& input, int out, int err,
                double timeout_s) const;

  sigset_t stop_signals_;
};

}  // namespace assay::study
