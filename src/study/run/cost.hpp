#pragma once

#include <map>
#include <optional>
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

/// Adds up what the records in a study's folder have cost. All attempts count, also those that
/// failed or are excluded, and those of points that the study no longer has.
class SpendingReader {
 public:
  explicit SpendingReader(const Study& study);

  /// Counts a record that the caller has read anyway, so that finish() need not read it again.
  void add(const std::filesystem::path& file, const dataset::RecordedRun& run,
           dataset::Node record);
  /// Reads the folder's other records, and returns the sums.
  Spending finish(const Folder& folder);

 private:
  struct SpentRun {
    std::string experiment;
    std::string partition;
    Cost cost;
    bool is_timed = false;
  };

  const Study& study_;
  /// The study's site with at most one host, which is cheap to copy for each former point.
  Site site_;
  /// The points by their names, each with whether the study has replaced or removed it.
  std::map<std::string, std::pair<const Point*, bool>> points_;
  /// The records by the names of their files. A record without a wall time has no value.
  std::map<std::string, std::optional<SpentRun>> runs_;
};

/// Formats hours with at least three significant digits, and without an exponent.
std::string hours_text(double hours);

}  // namespace assay::study
