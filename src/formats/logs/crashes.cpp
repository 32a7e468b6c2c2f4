#include "formats/logs/crashes.hpp"

#include <algorithm>
#include <cctype>

namespace assay::logs {
namespace {

constexpr std::string_view nccl_tests_crashes[] = {
    "Test NCCL failure", "Test CUDA failure", "Test HIP failure", "Test timeout (", "Test failure"};

constexpr std::string_view job_crashes[] = {
    // OSU
    "MPI call failed with",
    // Open MPI
    "exited on signal", "exited with non-zero status", "a non-zero exit code",
    "MPI_ABORT was invoked", "An error occurred in MPI_", "Process received signal",
    // MPICH and its derivatives, Cray PALS, and UCX
    "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES", "Fatal error in MPI_",
    "Fatal error in PMPI_", "MPICH ERROR", "died from signal", "Caught signal",
    // Slurm and PBS
    "CANCELLED AT", ": Exited with exit code", ": Killed", ": Out Of Memory", "PBS: job killed",
    // LSF and Flux
    "TERM_RUNLIMIT", "TERM_MEMLIMIT", "TERM_OWNER", "job.exception",
    // A shell, or srun
    "Segmentation fault", "Bus error", "core dumped"};

/// The host that an origin names. Empty if the origin is a rank number.
std::string host_of_origin(const std::string& origin) {
  return !origin.empty() && std::isalpha(static_cast<unsigned char>(origin.front())) != 0 ? origin
                                                                                          : "";
}

}  // namespace

void Crashes::note(const std::string& origin, const Line& line) {
  const auto is_in_line = [&](std::string_view phrase) { return line.has(phrase); };
  const auto* phrase = std::ranges::find_if(nccl_tests_crashes, is_in_line);
  const bool is_from_nccl_tests = phrase != std::end(nccl_tests_crashes);
  if (!is_from_nccl_tests) {
    phrase = std::ranges::find_if(job_crashes, is_in_line);
    if (phrase == std::end(job_crashes)) return;
  }
  const std::string host = host_of_origin(origin);
  // A crash report may span many lines, of which only the first is kept.
  const bool continues = std::exchange(last_line_, line.number) == line.number - 1 &&
                         entries_.back().crash.host == host;
  if (!continues) entries_.push_back({{line, trimmed(*phrase, ": ("), host, is_from_nccl_tests}});
}

std::optional<Crash> Crashes::claim(int first, int last, const std::string& origin) {
  const std::string host = host_of_origin(origin);
  std::optional<Crash> found;
  const auto line_of = [](const Entry& entry) { return entry.crash.number; };
  for (auto entry = std::ranges::lower_bound(entries_, first, {}, line_of);
       entry != entries_.end() && entry->crash.number <= last; ++entry) {
    // Under pdsh, each host runs a job of its own.
    if (!host.empty() && !entry->crash.host.empty() && entry->crash.host != host) continue;
    entry->is_claimed = true;
    if (!found) found = entry->crash;
  }
  return found;
}

std::vector<int> Crashes::unclaimed_lines() const {
  std::vector<int> lines;
  for (const Entry& entry : entries_) {
    if (entry.crash.is_from_nccl_tests && !entry.is_claimed) lines.push_back(entry.crash.number);
  }
  return lines;
}

}  // namespace assay::logs
