#pragma once

#include <string>
#include <vector>

#include "study/run/context.hpp"
#include "study/run/progress.hpp"
#include "study/run/queue.hpp"

namespace assay::study {

/// One batch job: the runs with the same trial number that need the same allocation.
struct Batch {
  std::vector<Trial> runs;
  double limit_s = 0;  ///< The time that the job asks for.
};

/// Groups the runs into jobs, in the order of each job's first run.
std::vector<Batch> batches(const Study& study, const std::vector<Trial>& runs,
                           const Progress& progress);

/// The line of Bash that would submit the job, with the words TOKEN and SCRIPT for what is known
/// only then.
std::string submit_line(const Site& site, const Batch& batch, const Folder& folder);

/// The batch script of the job that has this manifest.
std::string job_script(const Site& site, const std::filesystem::path& manifest,
                       const Context& context);

/// Submits those of these runs that have neither a record nor a job. The caller holds the
/// manifest's lock.
ExitStatus submit_jobs(const Study& study, const std::vector<Trial>& wanted,
                       const Context& context);

}  // namespace assay::study
