// Whether `assay tune` has found settings that beat the default.

#include "results/statistics/tuning.hpp"

#include <fmt/format.h>

#include "results/tables/findings/subjects.hpp"
#include "results/tables/findings/topic.hpp"

namespace assay::dataset {
namespace {

/// `rivals` have passed all their runs.
std::string confirmation_clause(const Configuration* usual, const Group& rivals,
                                const Subjects& subjects) {
  std::vector<std::vector<double>> scores;
  for (const Configuration* rival : rivals) scores.push_back(trials_of(*rival, "score"));
  const Confirmation confirmation = Confirmation::of(trials_of(*usual, "score"), scores);
  if (!confirmation.has_comparison()) return "nothing had enough trials against the default";
  if (!confirmation.winner) return "nothing beats the default beyond the noise";
  const Configuration* const winner = rivals[*confirmation.winner];
  Names names = subjects.differences({usual, winner});
  std::erase(names, std::string(tag_prefix) + finalist_tag);
  return fmt::format("“{}” beats the default, “{}”. Its gain and 95% interval are {}",
                     short_label(winner->settings, names), short_label(usual->settings, names),
                     gain_text(confirmation.ratios[*confirmation.winner]));
}

}  // namespace

Topic tuned_settings(const Group& all, const Subjects& subjects) {
  Group finalists = all;
  std::erase_if(finalists, [](const Configuration* c) {
    return !is_tuning_run(c->settings) || c->settings.at("experiment") != confirmation_experiment;
  });
  const auto is_default = [](const Configuration* c) {
    return value_of(c->settings, std::string(tag_prefix) + finalist_tag) == default_finalist;
  };
  Statements statements;
  for (const Group& group : by_experiment(finalists)) {
    // Several defaults come from several searches, whose finalists did not run in turns.
    if (std::ranges::count_if(group, is_default) != 1) continue;
    Group rivals = group;
    std::erase_if(rivals, [&](const auto* c) { return is_default(c) || !c->failures().empty(); });
    const Configuration* const usual = *std::ranges::find_if(group, is_default);
    statements.push_back(
        {sentence_in(subjects.of(group), confirmation_clause(usual, rivals, subjects)),
         member_ids(group),
         {"scores"}});
  }
  return {.heading = "Tuning", .levels = {statements}, .details = statements};
}

}  // namespace assay::dataset
