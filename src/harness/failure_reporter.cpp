#include "harness/failure_reporter.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>

#include "base/console.hpp"
#include "harness/recording/provenance.hpp"
#include "platform/comm/mpi_session.hpp"
#include "record/keys.hpp"
#include "record/result_files.hpp"

namespace assay {

FailureReporter::FailureReporter(const std::string& benchmark, const RunOptions& options,
                                 Recorder& recorder)
    : options_(options),
      recorder_(recorder),
      start_up_record_(new_own_record({}, benchmark, options)) {
  if (options.transport != "auto") keys::transport.set(start_up_record_, options.transport);
  if (const std::string job = read_launch().value_or(LaunchedRank()).job; !job.empty()) {
    job_name_ = fmt::format("{:x}", std::hash<std::string>()(job));
  }
}

void FailureReporter::join(const Communicator& world) {
  const std::string id = world.broadcast(keys::id.of(start_up_record_));
  const std::string time = world.broadcast(keys::start_time.of(start_up_record_));
  const std::lock_guard lock(mutex_);
  keys::id.set(start_up_record_, id);
  keys::start_time.set(start_up_record_, time);
  job_name_ = id;
  has_joined_ = true;
}

void FailureReporter::begin_start_up_record() {
  const std::lock_guard lock(mutex_);
  if (!options_.dry_run && !recorder_.has_begun()) recorder_.begin(start_up_record_, "start-up");
}

void FailureReporter::report(const std::string& message, const std::vector<RankFailure>& failures) {
  print(message, recorder_.abandon(RunStatus::error, message, failures));
}

void FailureReporter::print(const std::string& message, const std::filesystem::path& record) {
  write_error_file(options_.result_prefix, message);
  Console(nullptr).error(with_record(message, record));
  recorder_.print();
}

std::filesystem::path FailureReporter::notes_folder() const {
  // After the last record there is no folder, as a rank that has exited would look frozen.
  if (recorder_.has_begun()) return recorder_.scratch_folder();
  const std::lock_guard lock(mutex_);
  if (options_.dry_run || job_name_.empty()) return {};
  return std::filesystem::path(options_.output) / fmt::format("start-up_{}.notes", job_name_);
}

/// Many ranks get here at once, and only the rank that writes the record prints the message. That
/// rank must exit first, because the launcher then kills the others.
void FailureReporter::end_job(const std::string& message, const std::vector<RankFailure>& failures,
                              bool is_first) {
  const bool shares_name = [&] {
    const std::lock_guard lock(mutex_);
    return has_joined_;
  }();
  // Until the ranks share the record's name, each would write a record of its own.
  if (shares_name || is_first) begin_start_up_record();
  const std::filesystem::path path = recorder_.abandon(RunStatus::error, message, failures);
  if (recorder_.is_written_elsewhere()) {
    std::this_thread::sleep_for(std::chrono::seconds(2));
  } else {
    print(message, path);
  }
  std::_Exit(static_cast<int>(ExitStatus::environment));
}

std::string with_record(const std::string& message, const std::filesystem::path& path) {
  return is_lasting(path) ? fmt::format("{} (record: {})", message, path.string()) : message;
}

}  // namespace assay
