#pragma once

#include <optional>

#include "results/statistics/tuning.hpp"
#include "study/plan/planning.hpp"
#include "study/spec/catalog.hpp"
#include "study/tune/evaluator.hpp"

namespace assay::tune {

/// The command line of `assay tune`, and where it runs.
struct Request {
  const Benchmark& benchmark;
  FlagValues flags;
  std::map<std::string, std::string> tags;
  int nodes = 1;
  std::optional<int> ranks;
  double budget_s = 0;
  /// Whether to wait for a scheduler's jobs.
  bool waits = true;
  study::Site site;
  study::Catalog catalog;
  study::NodeResources here;

  std::string study_name() const { return dataset::tuning_prefix + benchmark.description.name; }
};

/// Works out the default's ranks, and what the request leaves open. Throws InputError.
Task task_of(const Request& request, const study::Context& context,
             study::PlanningOutputs& outputs);

/// The candidate with the user's flags and tags, as an experiment of a study file.
Json experiment_of(const Request& request, const Candidate& candidate);
/// The same for a run of the search, which spends no time on anything but its score.
Json experiment_of(const Request& request, const Run& run);

/// A study that has only the run's point, planned. `warn` hears why the site is too small for the
/// point, if it is. Throws InputError if the benchmark refuses the point.
study::Study planned_study(const Request& request, const Run& run, study::Context context,
                           study::PlanningOutputs& outputs,
                           const std::function<void(const std::string&)>& warn);

}  // namespace assay::tune
