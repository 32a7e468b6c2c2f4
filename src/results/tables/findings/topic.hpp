#pragma once

#include "results/statistics/groups.hpp"

// The findings that open a report. docs/reports.md states the rule behind each topic.

namespace assay::dataset {

struct Statement {
  /// One or two whole sentences.
  std::string text;
  /// The ids of the configurations that it is about. The most important one comes first.
  Names configurations;
  /// The kinds of figure that show it, the best first.
  Names figures;
  /// The id of a list on the page that shows it better than a figure does, or empty.
  std::string list;
};
using Statements = std::vector<Statement>;

struct Topic {
  std::string heading;
  bool is_alarm = false;
  /// Each level covers the whole dataset, in more detail than the level before. The page opens with
  /// the last level that fits its first screen. A topic that does not apply has no statements.
  std::vector<Statements> levels;
  /// The statements that the page prints beside their experiments.
  Statements details;
};

class Subjects;

// rankings.cpp
Topic fastest_program(const Group& all, const Subjects& subjects,
                      const std::string& baseline_program);
Topic gpu_against_cpu(const Group& all, const Subjects& subjects,
                      const std::string& baseline_program);
Topic fastest_variant(const Group& all, const Subjects& subjects);

// tuning.cpp
Topic tuned_settings(const Group& all, const Subjects& subjects);

// trends.cpp
Topic lost_efficiency(const std::vector<Configuration>& all, const Subjects& subjects);
Topic step_changes(const Group& all, const Subjects& subjects);

// reliability.cpp
Topic failed_runs(const Dataset& dataset, const Group& all, const Subjects& subjects);
Topic noisy_trials(const Group& all, const Subjects& subjects);
Topic excluded_runs(const Dataset& dataset);

}  // namespace assay::dataset
