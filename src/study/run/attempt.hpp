#pragma once

#include "study/run/context.hpp"
#include "study/run/current_job.hpp"

namespace assay::study {

/// The last whole lines of a log, up to 4000 bytes.
std::string tail_of(const std::filesystem::path& log);

/// Starts one trial, and turns any way in which it ends into a record. The caller holds the trial's
/// lock. The benchmark writes its record into the trial's work folder twice: at its start, which
/// shows where a crashed run was, and at its end. It writes an error message there too. For an
/// external program, the runner builds both records.
class Attempts {
 public:
  Attempts(const Study& study, const Trial& run, const Context& context)
      : study_(study), run_(run), context_(context), job_(current_job(study.site)) {}

  /// Stores the outcome of an attempt whose runner is gone: the finished record if there is one, or
  /// an error record if the attempt died with the runner's machine or job.
  void recover() const;
  /// Makes an unrecorded warm-up run, which leaves only a log.
  void warm_up() const;
  /// Makes one attempt. A stop signal throws Stopped, and then the attempt leaves no record unless
  /// its job has lost one of its nodes.
  void make() const;
  /// Stores an error record for an attempt whose job the scheduler has refused.
  void store_refusal(const std::string& message) const;

 private:
  TimedExit launch(const std::filesystem::path& path, const std::filesystem::path& log) const;
  /// Stores a finished record that is waiting in the work folder. Returns whether there was one.
  bool store_finished_record() const;
  /// Stores an error record for an attempt that had started and was cut off.
  void store_lost_run(const std::string& message, const Json& job, const Words& lost_nodes) const;
  void handle_stop() const;
  Words lost_nodes() const;
  std::string loss_of(const Words& nodes) const;
  /// The id of the current job, or null outside a job.
  Json job_json() const;
  /// Ends the ranks that the launcher has left behind.
  void cancel_ranks() const;
  Json initial_record(std::time_t start) const;
  void store(Json record) const;

  const Study& study_;
  Trial run_;
  const Context& context_;
  std::optional<CurrentJob> job_;
};

}  // namespace assay::study
