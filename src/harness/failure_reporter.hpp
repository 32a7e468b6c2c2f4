#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "harness/watchdog.hpp"

namespace assay {

/// Reports the error that ends a job: on standard error, in the record, and to the study if there
/// is one. Methods are local and thread-safe unless they say otherwise.
class FailureReporter final : public Watchdog::Reporter {
 public:
  FailureReporter(const std::string& benchmark, const RunOptions& options, Recorder& recorder);

  /// Collective: gives the start-up's record the same name on all ranks.
  void join(const Communicator& world);
  /// If no run has begun, begins a record that says only how the job was started. A job that fails
  /// or hangs in a library's start-up thus leaves a record, whereas a refused job leaves none.
  void begin_start_up_record();
  void report(const std::string& message, const std::vector<RankFailure>& failures);

  std::filesystem::path notes_folder() const override;
  [[noreturn]] void end_job(const std::string& message, const std::vector<RankFailure>& failures,
                            bool is_first) override;

 private:
  void print(const std::string& message, const std::filesystem::path& record);

  const RunOptions& options_;
  Recorder& recorder_;
  mutable std::mutex mutex_;
  Json start_up_record_;
  /// A name of this job that all ranks know. It may be empty until join().
  std::string job_name_;
  bool has_joined_ = false;
};

/// An error message, followed by the path of its record if there is one.
std::string with_record(const std::string& message, const std::filesystem::path& path);

}  // namespace assay
