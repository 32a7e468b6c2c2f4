#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace assay {

/// A column of `assay export`. Several benchmarks may have the same column.
struct ColumnRule {
  /// How the record's value becomes a cell. `shape` turns [2, 4] into "2x4", and `count` gives the
  /// length of a list.
  enum class Cell { number, text, flag, shape, count };

  const char* name;
  const char* path;  ///< Where the record has the value, such as "kernels/mg/time_s".
  Cell cell = Cell::number;
};

/// What readers of records need to know about a benchmark. A Description is plain data, which each
/// benchmark defines in its description.cpp without including its driver or its kernels.
struct Description {
  /// The name of the command, and the record's `benchmark`.
  std::string name;
  /// The command's line in `assay --help`.
  std::string help;

  /// The benchmark's own setting columns. Runs are pooled only if all their settings are equal.
  std::vector<ColumnRule> settings;
  /// Parameters that get no column, because they follow from a setting or do not change the
  /// workload. Any other parameter that `settings` lacks becomes the setting `parameter_NAME`.
  std::vector<std::string> covered_parameters;
  /// The benchmark's own result columns.
  std::vector<ColumnRule> results;

  /// Results that are sums over all timed CG iterations. Statistics use them per iteration.
  std::vector<std::string> iteration_sums;
  /// Results that follow from the run's time limit, and so say nothing about its speed.
  std::vector<std::string> time_limited_results;
  /// If not empty, a run's total time and energy are sums over rounds and tests, and can be
  /// compared only between runs that agree in these settings. The first counts the rounds.
  std::vector<std::string> repetition_settings;

  /// The setting that gives the problem size. The problem has `size ^ size_power` elements.
  std::string size_column = "n";
  int size_power = 1;
  /// Whether the size is that of each rank's problem, and not of the global problem.
  bool size_is_per_rank = false;
  /// Whether the ranks share one problem, so that strong scaling has a meaning.
  bool has_strong_scaling = true;
  /// A setting, such as HPL's `nb`, whose default depends on the problem size and so may vary along
  /// a scaling series. Its flag has the same name.
  std::string tuning_column;

  /// Where the record has numbers, or lists of numbers, that describe the run's answer. Apart from
  /// rounding, they are the same in all runs that agree in `answer_settings`.
  std::vector<std::string> answers;
  std::vector<std::string> answer_settings;
};

/// All benchmarks. The build makes this list from the assay_benchmark() lines of
/// src/CMakeLists.txt.
const std::vector<const Description*>& descriptions();

std::vector<std::string> benchmark_names();
/// Throws InputError if no benchmark has this name.
const Description& description_named(const std::string& name);

}  // namespace assay
