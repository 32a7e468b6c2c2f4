#pragma once

#include <string>
#include <vector>

#include "harness/tuning_rules.hpp"

// The seam between the search of `assay tune` and the runs that it asks for.

namespace assay::tune {

/// What the user wants tuned.
struct Task {
  const Benchmark& benchmark;
  /// The user's flags, which every run gets.
  FlagValues flags;
  int nodes = 1;
  /// The ranks of the default, on all nodes together.
  int ranks = 1;
  bool has_fixed_ranks = false;
  bool has_fixed_threads = false;
  /// The cores of a node, or 0 if a record must tell.
  int cores = 0;

  const TuningRules& rules() const { return *benchmark.study.tuning; }
};

/// One way to run the benchmark.
struct Candidate {
  int ranks = 1;
  /// The flags that the search has chosen, apart from the user's.
  FlagValues flags;
  /// The share of memory for which the size was chosen, or 0 if the size is not searched.
  double memory_share = 0;
  /// Whether the flags only spell out the default, for the confirmation.
  bool is_default_finalist = false;

  bool operator==(const Candidate&) const = default;
  /// Names the candidate in messages: "2 ranks, grid 1x2, nb 192, threads 1".
  std::string title() const;
};

struct Run {
  std::string experiment;
  Candidate candidate;
  int trial = 1;
  /// The predicted seconds, or 0 if nothing predicts them.
  double expected_s = 0;
  /// Whether the search cannot go on without this run.
  bool is_essential = false;
};

struct Outcome {
  enum class Kind {
    passed,
    wrong_answer,
    error,    ///< The run crashed or hung.
    refused,  ///< The benchmark or the site cannot run the candidate, so nothing was started.
    missing,  ///< The budget ended first, or the user has excluded the run.
  };
  Kind kind = Kind::missing;
  /// The seconds that the run took from the budget, including its launch.
  double cost_s = 0;
  Json record;  ///< Null unless the run passed.
  std::string message;
};

class Evaluator {
 public:
  Evaluator() = default;
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  virtual ~Evaluator() = default;

  /// Returns the outcome of each run. The runs start in their order, unless a scheduler starts
  /// them.
  virtual std::vector<Outcome> evaluate(const std::vector<Run>& runs) = 0;
  /// The seconds of the budget that the runs so far have left.
  virtual double left_s() const = 0;
};

}  // namespace assay::tune
