#pragma once

#include <string>
#include <vector>

#include "study/run/context.hpp"
#include "study/run/jobs.hpp"
#include "study/run/progress.hpp"

// What a study takes from an allocation: its nodes, cores and GPUs, times the time that it holds
// them.

namespace assay::study {

struct Cost {
  double node_hours = 0;
  double core_hours = 0;
  double gpu_hours = 0;
  /// Whether the number of cores is unknown, so that only the ranks' threads have been counted.
  bool lacks_cores = false;

  Cost& operator+=(const Cost& other);
  Json json() const;
};

struct PlannedCost {
  Trial run;
  double time_s = 0;
  Cost expected;
  /// The run's share of its job's time limit. Zero if no scheduler is asked for nodes.
  Cost requested;
};

/// The cost of the runs that a study has yet to make.
struct CostPlan {
  std::vector<PlannedCost> runs;
  /// Empty unless the site submits jobs.
  std::vector<Batch> jobs;
  /// Whether the runs ask a scheduler for nodes, in batch jobs or through their launcher.
  bool has_requests = false;
};
CostPlan plan_cost(const Study& study, const Progress& progress, const Context& context);

/// The plan as a table with a row for each experiment and partition, followed by its assumptions.
/// Every line starts with "# ", and ends with a newline.
std::string cost_table(const Study& study, const CostPlan& plan);

struct Spending {
  /// A table like that of the plan, without the "# ". Empty if the folder has no record.
  std::string text;
  Json json;
};

/// What the records in the study's folder have cost. All attempts count, also those that failed or
/// are excluded, and those of points that the study no longer has.
Spending read_spending(const Study& study, const Folder& folder);

/// Formats hours with at least three significant digits, and without an exponent.
std::string hours_text(double hours);

}  // namespace assay::study
