#include "results/statistics/tuning.hpp"

#include <fmt/format.h>

#include "results/statistics/gate.hpp"

namespace assay::dataset {

bool is_tuning_run(const Fields& settings) {
  const Json& experiment = value_of(settings, "experiment");
  const Json& study = value_of(settings, "study");
  return study.is_string() &&
         study == tuning_prefix + exact_text(value_of(settings, "benchmark")) &&
         (experiment == sizing_experiment || experiment == short_runs_experiment ||
          experiment == search_experiment || experiment == confirmation_experiment);
}

bool is_tuning_search(const Fields& settings) {
  const Json& experiment = value_of(settings, "experiment");
  return is_tuning_run(settings) &&
         (experiment == short_runs_experiment || experiment == search_experiment);
}

Confirmation Confirmation::of(const std::vector<double>& default_scores,
                              const std::vector<std::vector<double>>& rivals_scores) {
  const auto can_be_judged = [&](const std::vector<double>& scores) {
    return std::min(scores.size(), default_scores.size()) > 1;
  };
  std::vector<PairedTrials> pairs;
  for (const std::vector<double>& scores : rivals_scores) {
    if (can_be_judged(scores)) pairs.push_back({default_scores, scores});
  }
  const std::vector<Judgement> judgements = judge_pairs(pairs, 0, true);
  auto next = judgements.begin();
  Confirmation found;
  double best = 1;
  for (const std::vector<double>& scores : rivals_scores) {
    const Judgement judgement =
        can_be_judged(scores) ? *next++ : Judgement{Ratio::around(std::nan(""), 0)};
    if (judgement.change == Change::better && judgement.ratio.value > best) {
      best = judgement.ratio.value;
      found.winner = found.ratios.size();
    }
    found.ratios.push_back(judgement.ratio);
  }
  return found;
}

bool Confirmation::has_comparison() const {
  return std::ranges::any_of(ratios, [](const Ratio& ratio) { return !std::isnan(ratio.value); });
}

std::string gain_text(const Ratio& ratio) {
  return fmt::format("{:+.1f}% ({:+.1f}% to {:+.1f}%)", 100 * (ratio.value - 1),
                     100 * (ratio.low - 1), 100 * (ratio.high - 1));
}

}  // namespace assay::dataset
