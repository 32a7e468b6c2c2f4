#include "study/tune/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.hpp"
#include "record/keys.hpp"
#include "results/statistics/tuning.hpp"

namespace assay::tune {
namespace {

constexpr std::array verdict_names = {"improved", "default_stays", "unconfirmed", "no_rival"};

/// The geometric mean, as in the ratios. NaN without a score.
double mean_score(const Finalist& finalist) { return geometric_ratio(finalist.scores, {1}); }

std::string finalists_text(const std::vector<Finalist>& finalists) {
  if (finalists.front().scores.empty()) return {};
  constexpr auto row = "  {:>6}  {:>10}  {:<26}  {}\n";
  std::string text = fmt::format(row, "trials", keys::score_unit.of(finalists.front().record),
                                 "gain (95% interval)", "settings");
  for (const Finalist& finalist : finalists) {
    if (finalist.scores.empty()) continue;
    const double score = mean_score(finalist);
    const Ratio& ratio = finalist.ratio;
    const std::string gain = &finalist == &finalists.front() ? "the default"
                             : std::isnan(ratio.low)         ? "too few trials"
                                                             : dataset::gain_text(ratio);
    text +=
        fmt::format(row, finalist.scores.size(), fmt::format("{:.{}f}", score, score < 100 ? 2 : 1),
                    gain, finalist.candidate.title());
  }
  return text + '\n';
}

std::string verdict_text(const Result& result) {
  switch (result.verdict) {
    case Verdict::improved: {
      const Finalist& winner = result.finalists[result.winner];
      return fmt::format("The winner is {:.1f}% faster than the default: {}.",
                         100 * (winner.ratio.value - 1), winner.candidate.title());
    }
    case Verdict::default_stays:
      return "Nothing beats the default beyond the noise, so the default stays.";
    case Verdict::unconfirmed:
      return "The budget was too small to compare anything with the default, so the default "
             "stays. Give a larger --budget, or a smaller size.";
    case Verdict::no_rival:
      break;
  }
  return result.rejections.empty()
             ? "The flags and the machine leave nothing to search, so the default stays."
             : "Every other candidate was rejected, so the default stays.";
}

std::string caveats_text(const Result& result) {
  std::string text;
  const Finalist& winner = result.finalists[result.winner];
  const auto may_be_better = [](const Finalist& rival) { return rival.ratio.value > 1.02; };
  if (result.winner == 0 && std::ranges::any_of(result.finalists, may_be_better)) {
    text +=
        "\nA rival is over 2% ahead, but the trials are too few or too noisy to show that this is "
        "more than chance.";
  }
  const bool is_measured = result.recommended == winner.candidate;
  if (result.full_size_budget_s > 0) {
    text += fmt::format(
        "\nThe budget allowed only a reduced size, of {:.2g}% of memory. {} A budget of about {} "
        "is "
        "predicted to reach the default size.",
        100 * winner.candidate.memory_share,
        is_measured ? "The default size usually scores higher, and may favour other settings."
                    : "The rules forbid that size, so the command has the default size, at which "
                      "nothing was measured.",
        format_duration(result.full_size_budget_s));
  }
  if (result.has_mixed_hosts) {
    text +=
        "\nThe finalists ran on different nodes, so a fast node may pass for a fast setting. "
        "Give 'hosts' in the site file to rule that out.";
  }
  // A run's time is the tuner's choice, and says nothing about the winning command.
  std::vector<std::string> reasons = keys::ineligibility_reasons.of(winner.record);
  std::erase_if(reasons, [&](const std::string& reason) {
    return reason.starts_with("the timed sets") ||
           (!is_measured && reason.starts_with("the problem fills"));
  });
  if (reasons.empty()) return text;
  return fmt::format("{}\nLike the default, this command is unofficial: {}.", text,
                     fmt::join(reasons, "; "));
}

Json number_or_null(double value) { return std::isfinite(value) ? Json(value) : Json(); }

Json candidate_json(const Candidate& candidate) {
  return {{"ranks", candidate.ranks}, {"flags", candidate.flags}};
}

}  // namespace

bool Summary::has_wrong_answer() const {
  return std::ranges::any_of(result.rejections, &Rejection::is_wrong_answer);
}

std::string Summary::text() const {
  std::string text = fmt::format("\n{} took {} of a budget of {}.\n", counted(runs, "run"),
                                 format_duration(spent_s), format_duration(budget_s));
  for (const Rejection& rejection : result.rejections) {
    text +=
        fmt::format("  {} {}: {}\n", rejection.is_wrong_answer ? "WRONG ANSWER from" : "Rejected",
                    rejection.candidate.title(), rejection.reason);
  }
  text += fmt::format("\n{}{}{}\n\n  {}\n\nCommand: {}", finalists_text(result.finalists),
                      verdict_text(result), caveats_text(result), command_line, script);
  return input_file.empty() ? text : text + "\nInput file: " + input_file;
}

Json Summary::json() const {
  Json json = {{"verdict", verdict_names.at(static_cast<int>(result.verdict))},
               {"winner", candidate_json(result.recommended)},
               {"command", command},
               {"input_file", input_file.empty() ? Json() : Json(input_file)},
               {"is_size_reduced", result.full_size_budget_s > 0},
               {"budget_s", budget_s},
               {"spent_s", spent_s},
               {"runs", runs},
               {"finalists", Json::array()},
               {"rejected", Json::array()}};
  for (const Finalist& finalist : result.finalists) {
    Json& entry = json["finalists"].emplace_back(candidate_json(finalist.candidate));
    entry.update({{"scores", finalist.scores},
                  {"score", number_or_null(mean_score(finalist))},
                  {"ratio", number_or_null(finalist.ratio.value)},
                  {"low", number_or_null(finalist.ratio.low)},
                  {"high", number_or_null(finalist.ratio.high)}});
  }
  for (const Rejection& rejection : result.rejections) {
    json["rejected"].emplace_back(candidate_json(rejection.candidate))["reason"] = rejection.reason;
  }
  return json;
}

}  // namespace assay::tune
