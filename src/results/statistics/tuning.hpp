#pragma once

#include <optional>

#include "base/statistics.hpp"
#include "results/dataset/fields.hpp"

// How the runs of `assay tune` are labelled and judged, for that command and for reports alike.

namespace assay::dataset {

/// The start of the study's name, which the benchmark's name follows.
constexpr const char* tuning_prefix = "tune-";
constexpr const char* sizing_experiment = "sizing";
constexpr const char* short_runs_experiment = "short-runs";
constexpr const char* search_experiment = "search";
constexpr const char* confirmation_experiment = "confirmation";
/// The tag that has the percentage of memory for which a run's size was chosen.
constexpr const char* memory_share_tag = "memory_percent";
/// The tag that tells the default from its rivals in the confirmation.
constexpr const char* finalist_tag = "finalist";
constexpr const char* default_finalist = "default";

bool is_tuning_run(const Fields& settings);
/// Whether the run is one of those that explore the settings, before the confirmation.
bool is_tuning_search(const Fields& settings);

struct Confirmation {
  /// Each rival against the default, with 95% confidence for all rivals together. A ratio is NaN
  /// unless both sides have two scores or more.
  std::vector<Ratio> ratios;
  /// The index of the fastest of the rivals that beat the default beyond the noise.
  std::optional<std::size_t> winner;

  static Confirmation of(const std::vector<double>& default_scores,
                         const std::vector<std::vector<double>>& rivals_scores);
  bool has_comparison() const;
};

/// A ratio as a gain with its interval: "+3.1% (+1.8% to +4.5%)".
std::string gain_text(const Ratio& ratio);

}  // namespace assay::dataset
