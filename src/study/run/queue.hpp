#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "study/run/context.hpp"

// A job has a random token. Its files are named by that token, which exists before the job is
// submitted and shows in the scheduler's queue. The job is therefore found again even if the runner
// dies before it learns the job's id.

namespace assay::study {

/// The files of one job in a study's folder.
struct JobFiles {
  std::filesystem::path manifest;

  std::string token() const { return manifest.stem(); }
  std::filesystem::path script() const { return sibling(".sh"); }
  /// The file that holds the id which the scheduler gave the job.
  std::filesystem::path id_file() const { return sibling(".id"); }
  /// Empty if the id is not known.
  std::string id() const;
  /// The name of the lock that the job holds while it works.
  std::string lock_name() const { return "job " + token(); }
  void remove() const;

 private:
  std::filesystem::path sibling(const char* extension) const {
    return std::filesystem::path(manifest).replace_extension(extension);
  }
};

std::vector<JobFiles> jobs_of(const Folder& folder);

/// The name that all jobs of a folder have or start with, so that one command ends them.
std::string job_name(const Folder& folder);

/// The folder's jobs that their scheduler has yet to finish.
struct Queue {
  /// The path of each job's manifest, and the job's id if it is known.
  std::map<std::filesystem::path, std::string> jobs;
  std::set<std::string> runs;
};

/// Reads the queue. Each job is looked for with the scheduler and on the cluster that it went to,
/// so no scheduler is asked if the folder has no jobs. If `site` still has that scheduler, its
/// definition is used, so that a mistake in a definition can be corrected. Throws EnvironmentError.
Queue read_queue(const Site& site, const Context& context);
/// The same for only these of the folder's jobs.
Queue read_queue(const Site& site, const std::vector<JobFiles>& jobs, const Context& context);

/// A warning if the queue has runs of points that the study no longer has, and otherwise empty.
std::string orphaned_jobs_text(const Study& study, const Queue& queue, const Folder& folder);

/// What to type to end the study's jobs: the scheduler's own commands, if they need no job ids.
std::set<std::string> stop_commands(const Study& study, const Folder& folder);

/// Ends the folder's jobs that are in the queue. Throws InputError if the folder holds no study,
/// and EnvironmentError if the scheduler refuses.
ExitStatus cancel_jobs(const Context& context);

/// The error for a scheduler's command that has failed.
EnvironmentError failure_of(const Words& command, const CapturedOutput& output);

}  // namespace assay::study
