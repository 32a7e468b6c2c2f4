#pragma once

#include <atomic>
#include <cstdio>
#include <string>

#include "base/stopwatch.hpp"

namespace assay {

/// Formats one line of a run's summary, preceded by a line break. An empty title continues the line
/// above.
std::string titled_line(const std::string& title, const std::string& text);

/// From now on, only std::cout writes to standard output, and whatever else is printed there goes
/// to standard error. Call this before output that a program will parse, because libraries such as
/// UCX and NCCL print their messages on standard output.
void reserve_stdout_for_cout();

/// Prints a run's messages and progress. On a terminal, progress rewrites a single line; in a log
/// file, it adds a line at intervals. A closed or full stream never stops a run.
class Console {
 public:
  /// Text goes to `out`, and warnings to standard error. With null, only errors are shown.
  explicit Console(std::FILE* out);

  void say(const std::string& lines);
  void warn(const std::string& message);
  /// Prints an error. Any thread may call this.
  void error(const std::string& message);

  /// Announces a new phase of the run, and restarts the progress clock.
  void phase(const std::string& name);
  /// Reports the fraction of the phase that is done, from 0 to 1. The call is cheap enough for
  /// timed loops.
  void progress(double fraction, const std::string& detail = {});

 private:
  void write(std::FILE* stream, const std::string& text);

  std::FILE* out_;
  bool is_terminal_;
  std::atomic<bool> line_is_open_ = false;
  std::string phase_;
  Stopwatch phase_clock_;
  double shown_s_ = 0;
};

}  // namespace assay
