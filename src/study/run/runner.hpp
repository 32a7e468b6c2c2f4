#pragma once

#include "study/run/context.hpp"
#include "study/run/file_lock.hpp"
#include "study/run/progress.hpp"

namespace assay::study {

/// Takes the lock, and says `message` if that means waiting.
void wait_for(FileLock& lock, const Context& context, const std::string& message);

/// The lock that a runner of the folder holds while it works on this machine. It is not yet taken.
FileLock machine_lock(const Context& context);

/// Completes the study's provenance, and makes it the stored study of the context's folder.
void store_study(Study& study, const Context& context);

/// Stores the study in its folder, and then makes the missing runs or submits jobs for them.
ExitStatus start_study(Study study, const Context& context);

/// Makes these runs of the folder's stored study if they are missing, or submits jobs for them.
ExitStatus make_runs(const Study& study, const std::vector<Trial>& runs, const Context& context);

/// The body of a batch job: makes those runs of the job's manifest that are still missing.
ExitStatus work_job(const std::filesystem::path& manifest, const Context& context);

}  // namespace assay::study
