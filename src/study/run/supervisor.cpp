#include "study/run/supervisor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iterator>
#include <memory>
#include <set>
#include <thread>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "base/stopwatch.hpp"

namespace assay::study {
namespace {

/// The seconds between SIGTERM and SIGKILL. Open MPI's mpirun takes up to two seconds to end its
/// ranks.
constexpr double grace_s = 3;
/// The time limit of a short command. sbatch retries for two minutes when the controller is busy.
constexpr double capture_timeout_s = 300;

/// Waits for one of the blocked signals, and returns it. Returns 0 if none arrives in time.
int await(const sigset_t& signals, double seconds) {
  double whole = 0;
  const double fraction = std::modf(std::max(0.0, seconds), &whole);
  const timespec time{static_cast<time_t>(whole), static_cast<long>(fraction * 1e9)};
  return std::max(0, ::sigtimedwait(&signals, nullptr, &time));
}

sigset_t with_children(sigset_t signals) {
  sigaddset(&signals, SIGCHLD);
  return signals;
}

std::set<pid_t> children() {
  std::ifstream list(fmt::format("/proc/self/task/{}/children", ::getpid()));
  return {std::istream_iterator<pid_t>(list), {}};
}

/// Kills all descendants except `spared`. This process is a subreaper, so the orphans of a killed
/// child become its children in turn, whatever their process group or session. A process that is
/// stuck in a driver cannot die, and is given up after 10 s.
void kill_descendants(const std::set<pid_t>& spared = {}) {
  for (const Stopwatch clock; clock.elapsed_s() < 10;) {
    std::set<pid_t> left = children();
    for (const pid_t pid : spared) left.erase(pid);
    if (left.empty()) return;
    for (const pid_t pid : left) {
      ::kill(pid, SIGKILL);
      ::waitpid(pid, nullptr, WNOHANG);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

/// Works like fork(), but the child gets SIGTERM when its parent dies.
pid_t fork_dependant() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) throw EnvironmentError(fmt::format("cannot fork: {}", std::strerror(errno)));
  if (pid == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (::getppid() != parent) ::_exit(128 + SIGTERM);
  }
  return pid;
}

}  // namespace

Stopped::Stopped(int signal)
    : Error(static_cast<ExitStatus>(128 + signal),
            fmt::format("stopped by signal {} ({}); the same 'assay study run' resumes the study",
                        signal, ::strsignal(signal))) {}

int Supervisor::guard(const sigset_t& stop_signals,
                      const std::function<int(const Supervisor&)>& body) {
  const sigset_t signals = with_children(stop_signals);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  // Children that the shell gave this process, such as the tee in `assay study run ... > >(tee
  // log)`, must survive.
  const std::set<pid_t> inherited = children();
  const pid_t worker = fork_dependant();
  if (worker == 0) {
    ::setsid();
    return body(Supervisor(stop_signals));
  }
  ExitInfo exit;
  while (::waitpid(worker, &exit.wait_status, WNOHANG) == 0) {
    const int signal = ::sigwaitinfo(&signals, nullptr);
    if (signal > 0 && signal != SIGCHLD) ::kill(worker, signal);
  }
  if (WIFEXITED(exit.wait_status)) return exit.code();
  // The worker was killed, so its launcher has received SIGTERM. The launcher needs time to end its
  // ranks on other nodes.
  for (const Stopwatch clock; children() != inherited && clock.elapsed_s() < grace_s;) {
    if (::waitpid(-1, nullptr, WNOHANG) <= 0) await(signals, 0.05);
  }
  kill_descendants(inherited);
  throw Stopped(WTERMSIG(exit.wait_status));
}

TimedExit Supervisor::run(const CommandLine& command, const std::filesystem::path& input, int out,
                          int err, double timeout_s) const {
  pause(0);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Descriptor in(::open(input.c_str(), O_RDONLY | O_CLOEXEC), input);
  std::unique_ptr<ChildProcess> child;
  try {
    // A script may signal its whole process group, as with `trap 'kill 0' EXIT`.
    child = std::make_unique<ChildProcess>(command, SpawnOptions{.input = in.number(),
                                                                 .output = out,
                                                                 .error = err,
                                                                 .resets_signals = true,
                                                                 .has_own_process_group = true,
                                                                 .parent_death_signal = SIGTERM});
  } catch (const EnvironmentError& error) {
    // A program that is missing is one run's error, with the status that a shell would give.
    ::dprintf(err, "%s\n", error.what());
    return {{W_EXITCODE(127, 0)}};
  }

  const Stopwatch clock;
  TimedExit exit;
  double deadline_s = timeout_s;
  int stop_signal = 0;
  while (!child->poll()) {
    const bool is_stopping = exit.timed_out || stop_signal != 0;
    const bool is_late = clock.elapsed_s() >= deadline_s;
    if (is_late && is_stopping) break;
    const int signal = await(with_children(stop_signals_), deadline_s - clock.elapsed_s());
    if (signal != 0 && signal != SIGCHLD) stop_signal = signal;
    if (is_stopping || (!is_late && stop_signal == 0)) continue;
    exit.timed_out = is_late;
    deadline_s = clock.elapsed_s() + grace_s;
    child->send_signal(SIGTERM);
  }
  exit.wall_s = clock.elapsed_s();
  exit.wait_status = child->kill().value_or(ExitInfo{SIGKILL}).wait_status;
  kill_descendants();
  if (stop_signal != 0) throw Stopped(stop_signal);
  return exit;
}

TimedExit Supervisor::run(const CommandLine& command, const std::filesystem::path& out,
                          const std::filesystem::path& err, double timeout_s) const {
  const auto opened = [](const std::filesystem::path& log) {
    return Descriptor(::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), log);
  };
  return run(command, "/dev/null", opened(out).number(), opened(err).number(), timeout_s);
}

CapturedOutput Supervisor::capture(const CommandLine& command,
                                   const std::filesystem::path& input) const {
  const Descriptor out(::memfd_create("out", MFD_CLOEXEC), "a file in memory");
  const Descriptor err(::memfd_create("err", MFD_CLOEXEC), "a file in memory");
  const TimedExit exit = run(command, input, out.number(), err.number(), capture_timeout_s);
  const auto text = [](const Descriptor& file) {
    const std::string all = read_file(fmt::format("/proc/self/fd/{}", file.number()));
    return all.substr(0, all.find_last_not_of('\n') + 1);
  };
  return {exit, text(out), text(err)};
}

void Supervisor::interruptible(const std::function<void()>& work) const {
  // With the default action, a signal ends this process, and the guard process ends its children
  // and reports the stop. The action must be reset, as a shell starts a background job with SIGINT
  // ignored.
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    if (sigismember(&stop_signals_, signal) == 1) static_cast<void>(std::signal(signal, SIG_DFL));
  }
  ::sigprocmask(SIG_UNBLOCK, &stop_signals_, nullptr);
  work();
  ::sigprocmask(SIG_BLOCK, &stop_signals_, nullptr);
}

void Supervisor::pause(double seconds) const {
  if (const int signal = await(stop_signals_, seconds)) throw Stopped(signal);
}

}  // namespace assay::study
