#include "harness/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <set>
#include <utility>

#include "base/units.hpp"
#include "platform/comm/mpi_session.hpp"
#include "platform/machine/cpus.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;
using Seconds = std::chrono::duration<double>;

constexpr double tick_s = 0.25;
/// The longest wait for other ranks to report a stall. Ranks stall within about one step of each
/// other.
constexpr double max_response_wait_s = 30;
/// All ranks begin a step of the start-up together.
constexpr double max_response_wait_in_step_s = 5;
constexpr double first_writers_lead_s = 5;
constexpr int max_named = 16;

/// Finds the ranks that are alive without using MPI, which may be what has failed. Every stalled
/// rank creates a file named after its rank in `folder`, which holds the rank's own error if it has
/// one. Returns the names that are present after `time_s`.
std::set<std::string> find_responding_ranks(const fs::path& folder, int rank,
                                            const std::string& error, double time_s) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  std::ofstream(folder / std::to_string(rank)) << error;
  std::this_thread::sleep_for(Seconds(time_s));
  std::set<std::string> responding;
  // Another rank may remove the folder meanwhile, which must not throw.
  for (fs::directory_iterator file(folder, ignored); file != fs::directory_iterator();
       file.increment(ignored)) {
    responding.insert(file->path().filename());
  }
  return responding;
}

std::string error_in_note(const fs::path& folder, int rank) {
  std::ifstream note(folder / std::to_string(rank));
  return {std::istreambuf_iterator<char>(note), {}};
}

std::string rank_on_host(int rank, const std::string& host) {
  return fmt::format("rank {}{}{}", rank, host.empty() ? "" : " on ", host);
}

}  // namespace

Watchdog::Watchdog(const Heartbeat& heartbeat, const RunOptions& options, Reporter& reporter)
    : heartbeat_(heartbeat), options_(options), reporter_(reporter) {
  const std::optional<LaunchedRank> launch = read_launch();
  if (!launch) return;
  rank_ = launch->rank;
  working_ranks_ = ranks_ = launch->ranks;
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Watchdog::join(const Communicator& world) {
  rank_ = world.rank();
  working_ranks_ = ranks_ = world.size();
  std::vector<std::string> hosts = world.all_gather(host_name());
  const std::lock_guard lock(mutex_);
  hosts_ = std::move(hosts);
}

std::string Watchdog::host_of(int rank) {
  const std::lock_guard lock(mutex_);
  return rank < std::ssize(hosts_) ? hosts_[rank] : "";
}

std::shared_ptr<void> Watchdog::monitor(Network* network, bool queues_transfers) {
  const auto set = [this](Network* followed, bool queues) {
    const std::lock_guard lock(mutex_);
    network_ = followed;
    queues_transfers_ = queues;
  };
  set(network, queues_transfers);
  return {nullptr, [set](void* /*nothing*/) { set(nullptr, false); }};
}

std::string Watchdog::network_error() {
  const std::lock_guard lock(mutex_);
  return network_ != nullptr ? network_->async_error() : "";
}

/// The watchdog counts ticks instead of reading the clock, so that time during which the job was
/// suspended does not count as a stall.
void Watchdog::watch(const std::stop_token& stop) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any alarm;
  std::uint64_t seen = 0;
  double stalled_s = 0;
  while (!alarm.wait_for(lock, stop, Seconds(tick_s), [&] { return stop.stop_requested(); })) {
    if (const std::string error = network_error(); !error.empty()) {
      reporter_.end_job(fmt::format("on rank {}: {} (host {})", rank_.load(), error, host_name()),
                        {{rank_, host_name(), "failed"}}, true);
    }
    const Heartbeat::Step step = heartbeat_.step();
    const bool is_in_step = !step.name.empty();
    const std::uint64_t before = std::exchange(seen, heartbeat_.count());
    const bool may_wait =
        is_in_step || (ranks_ > 1 && (queues_transfers_ || Heartbeat::is_waiting(seen)));
    stalled_s = rank_ < working_ranks_ && may_wait && seen == before ? stalled_s + tick_s : 0;
    const double timeout_s =
        is_in_step ? options_.start_timeout_for(ranks_) : options_.stall_timeout_s;
    if (timeout_s > 0 && stalled_s >= timeout_s + step.grace_s) {
      report_stall(step, timeout_s + step.grace_s);
    }
  }
}

void Watchdog::report_stall(const Heartbeat::Step& step, double timeout_s) {
  const int own = rank_;
  const bool is_in_step = !step.name.empty();
  std::vector<RankFailure> failures = {{own, host_name(), "waiting"}};
  std::string message = fmt::format(
      "{} has made no progress for {} {}", rank_on_host(own, host_name()),
      format_duration(timeout_s),
      is_in_step ? fmt::format("in {} (--start-timeout)", step.name) : "(--stall-timeout)");
  std::string error = heartbeat_.error();
  int failed_rank = own;
  bool is_first = own == 0;
  if (const fs::path folder = reporter_.notes_folder(); !folder.empty()) {
    const auto responding = find_responding_ranks(
        folder, own, error,
        is_in_step ? max_response_wait_in_step_s : std::min(timeout_s, max_response_wait_s));
    const auto responds = [&](int rank) { return responding.contains(std::to_string(rank)); };
    // If this rank's own file is absent, the first rank has already removed the folder, or the
    // folder is not writable.
    is_first = is_first || responds(own);
    int silent = 0;
    std::string names;
    for (int rank = 0; rank < working_ranks_; ++rank) {
      if (rank == own || responds(rank)) {
        is_first = is_first && rank >= own;
        if (is_first && error.empty()) error = error_in_note(folder, failed_rank = rank);
        continue;
      }
      if (++silent > max_named) continue;
      const std::string host = host_of(rank);
      if (!host.empty()) failures.push_back({rank, host, "silent"});
      names += (names.empty() ? ": " : ", ") + rank_on_host(rank, host);
    }
    message += silent == 0 ? "; all ranks are waiting, so a link between them may have failed"
                           : fmt::format("; {} did not respond through the output folder{}",
                                         counted(silent, "rank"), names);
    std::error_code ignored;
    if (is_first) fs::remove_all(folder, ignored);
  }
  if (!error.empty()) {
    message += fmt::format("; before that, {} had this error: {}",
                           rank_on_host(failed_rank, host_of(failed_rank)), error);
  }
  // The lowest responding rank writes the record, and the others try only later. If all wrote at
  // once, they would be killed with their temporary files still on disk.
  if (!is_first) std::this_thread::sleep_for(Seconds(first_writers_lead_s));
  reporter_.end_job(message, failures, is_first);
}

void Watchdog::report_exit(int status) {
  const std::string step = heartbeat_.step().name;
  reporter_.end_job(
      fmt::format("a library ended {} with exit status {}{}; its own message may be above",
                  rank_on_host(rank_, host_name()), status, step.empty() ? "" : " in " + step),
      {{rank_, host_name(), "failed"}}, rank_ == 0);
}

}  // namespace assay
