#pragma once

#include <string>

#include "study/run/context.hpp"
#include "study/run/progress.hpp"

// The texts that a study prints: the dry run, the results and the status.

namespace assay::study {

/// The study's cost and its totals. A small study always lists its commands between the two.
std::string dry_run_text(const Study& study, bool lists_commands, const Context& context);
/// The dry run as JSON, with one object for each run.
Json dry_run_json(const Study& study, const Context& context);

/// The number of runs with each status, the runs that did not pass, and the points whose trials
/// spread widely.
std::string results_text(const Study& study, const Progress& progress);
/// The study's exit status. It is 0 if every run passed, or is an unverified run of an external
/// program, or is excluded, and if no run ever gave a wrong answer.
ExitStatus verdict(const Progress& progress);

/// A warning if the folder has records of points that the study no longer has, and otherwise empty.
std::string orphaned_records_text(const Study& study, const Folder& folder);

struct Status {
  std::string text;
  Json json;
};

/// The status of the study in the context's folder. Throws InputError if the folder holds no study.
Status read_status(const Context& context);

}  // namespace assay::study
