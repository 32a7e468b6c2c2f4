#include "base/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ext/stdio_filebuf.h>
#include <iostream>

#include "base/environment.hpp"
#include "base/units.hpp"

namespace assay {
namespace {

/// Both streams are tested, because mpirun gives its ranks a terminal for standard output even when
/// its own output goes to a file, but leaves standard error a pipe.
bool is_terminal(std::FILE* out) {
  return out != nullptr && ::isatty(::fileno(out)) == 1 && ::isatty(STDERR_FILENO) == 1 &&
         environment_variable("TERM") != "dumb";
}

void put(std::FILE* stream, const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stream));
  static_cast<void>(std::fflush(stream));
}

}  // namespace

std::string titled_line(const std::string& title, const std::string& text) {
  return fmt::format("\n  {:<10}{}", title, text);
}

void reserve_stdout_for_cout() {
  // The buffer is never destroyed, because std::cout is flushed after all static destructors.
  static auto* const buffer = new __gnu_cxx::stdio_filebuf<char>(
      ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), std::ios::out);
  std::cout.rdbuf(buffer);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

Console::Console(std::FILE* out) : out_(out), is_terminal_(is_terminal(out)) {}

void Console::write(std::FILE* stream, const std::string& text) {
  if (line_is_open_.exchange(false)) put(out_, "\r\033[K");
  put(stream, text);
}

void Console::say(const std::string& lines) {
  if (out_ != nullptr) write(out_, lines + '\n');
}

void Console::warn(const std::string& message) {
  if (out_ != nullptr) write(stderr, "assay: warning: " + message + '\n');
}

void Console::error(const std::string& message) {
  write(stderr, "assay: error: " + message + '\n');
}

void Console::phase(const std::string& name) {
  phase_ = name;
  phase_clock_ = {};
  shown_s_ = 0;
  if (out_ == nullptr) return;
  write(out_, name + (is_terminal_ ? " ..." : " ...\n"));
  line_is_open_ = is_terminal_;
}

void Console::progress(double fraction, const std::string& detail) {
  const double elapsed_s = phase_clock_.elapsed_s();
  // In a log file, the interval between progress lines grows from 5 s to 60 s.
  const double pause_s = is_terminal_ ? 0.25 : std::clamp(shown_s_ / 2, 5.0, 60.0);
  if (out_ == nullptr || fraction <= 0 || fraction >= 1 || elapsed_s < shown_s_ + pause_s) return;
  shown_s_ = elapsed_s;
  const std::string line = fmt::format("{}: {:.0f}%, {} left{}{}", phase_, 100 * fraction,
                                       format_duration(elapsed_s * (1 - fraction) / fraction),
                                       detail.empty() ? "" : "; ", detail);
  // A wrapped line cannot be rewritten, so the terminal's auto-wrap is turned off while printing.
  write(out_, is_terminal_ ? "\033[?7l" + line + "\033[?7h" : line + '\n');
  line_is_open_ = is_terminal_;
}

}  // namespace assay
