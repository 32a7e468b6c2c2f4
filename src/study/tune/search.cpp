#include "study/tune/search.hpp"

#include <algorithm>
#include <span>

#include "record/keys.hpp"
#include "results/statistics/tuning.hpp"
#include "study/tune/stage.hpp"

namespace assay::tune {
namespace {

/// The size is reduced until the budget is worth this many runs of the default.
constexpr double runs_in_budget = 20;
/// No size is chosen or tried unless the budget is worth this many runs of it.
constexpr double min_runs_in_budget = 12;
/// A short run has this many times less work than a finalist's. A time is also predicted from a
/// run with no less than this fraction of the work.
constexpr double short_run_factor = 8;
/// The shares of what is left of the budget that the short runs and then the search may take.
constexpr double short_runs_share = 0.2;
constexpr double search_share = 0.5;
/// The share of a stage that is kept for repeating its leaders.
constexpr double repeats_share = 0.3;
/// A candidate is a loser if its score is below this fraction of the leader's. A single run may
/// have been disturbed, and gets a wider margin.
constexpr double loser_ratio = 0.9;
constexpr double single_run_loser_ratio = 0.8;
/// The number of leaders in each round of repeats.
constexpr std::array repeated_leaders = {8, 6, 5, 4, 3, 3};
constexpr std::size_t promoted_leaders = 4;
constexpr std::size_t max_rivals = 2;
/// The confirmation looks at its results after every few rounds.
constexpr int rounds_at_once = 3;
constexpr int max_rounds = 18;
constexpr double wanted_precision = 0.01;

/// What a position decides about the ranks and their communication.
Position layout_of(const Position& position) {
  return position.with(Axis::block_size, 0).with(Axis::size, 0);
}

bool is_loser(const Entry& entry, const Entry& leader) {
  const bool is_repeated = std::min(entry.scores.size(), leader.scores.size()) > 1;
  return entry.score() < (is_repeated ? loser_ratio : single_run_loser_ratio) * leader.score();
}

/// The fastest entries other than the default, without the losers.
Entries leading_rivals(Stage& stage, std::size_t count) {
  Entries rivals = stage.ranking();
  std::erase(rivals, &stage.baseline());
  std::erase_if(rivals, [leader = rivals.empty() ? nullptr : rivals.front()](const Entry* entry) {
    return is_loser(*entry, *leader);
  });
  rivals.resize(std::min(count, rivals.size()));
  return rivals;
}

/// The fastest entry of each layout that is not the default's, if all runs of that entry have lost.
Entries losing_layouts(Stage& stage) {
  const Entries ranking = stage.ranking();
  std::set<Position> seen = {Position()};
  Entries losers;
  for (Entry* entry : ranking) {
    const double ratio = entry->scores.size() > 1 ? loser_ratio : single_run_loser_ratio;
    if (seen.insert(layout_of(entry->position)).second &&
        std::ranges::max(entry->scores) < ratio * ranking.front()->score()) {
      losers.push_back(entry);
    }
  }
  return losers;
}

/// A run of the default, from which the time of other sizes is predicted.
struct Timing {
  double work;
  double cost_s;
  double growing_s;

  double predicted_s(double other_work) const {
    return cost_s + std::min(cost_s, growing_s) * (other_work / work - 1);
  }
};

class Search {
 public:
  Search(const Task& task, Evaluator& evaluator)
      : task_(task),
        evaluator_(evaluator),
        budget_s_(evaluator.left_s()),
        first_(run_default(evaluator, first_experiment(task), first_candidate(task), 0)),
        space_(task, first_.record),
        timing_(timing_of(first_, 1)) {}

  Result finish() {
    const int reduction = is_size_free(task_) ? choose_reduction() : 0;
    const std::vector<Position> promoted =
        is_size_free(task_) ? make_short_runs(reduction) : std::vector<Position>();
    Stage stage = open(dataset::search_experiment, reduction);
    // Two rounds of the default and one rival are the least that can confirm anything.
    const double left_s = evaluator_.left_s();
    explore(stage, promoted,
            std::min(search_share * left_s, left_s - 4.4 * stage.baseline().cost_s));

    Result result = confirm(stage);
    result.rejections = rejections_.list();
    result.recommended = result.finalists[result.winner].candidate;
    if (reduction == 0) return result;
    result.full_size_budget_s =
        std::max(runs_in_budget * timing_.predicted_s(space_.work({}, 0)), 2 * budget_s_);
    if (task_.rules().forbids_reduced_size) {
      result.recommended = space_.at_default_size(result.recommended);
    }
    return result;
  }

 private:
  Timing timing_of(const Outcome& outcome, double work) const {
    return {work, outcome.cost_s, task_.rules().growing_s(outcome.record)};
  }

  /// Runs the default with this reduction, and predicts from that run from now on.
  Entry measure_default(const std::string& experiment, int reduction) {
    const double work = space_.work({}, reduction);
    const Candidate candidate = space_.candidate({}, reduction, {}).value_or(Candidate());
    const Outcome outcome = is_size_free(task_) ? run_default(evaluator_, experiment, candidate,
                                                              timing_.predicted_s(work))
                                                : first_;
    timing_ = timing_of(outcome, work);
    return {{}, candidate, {keys::score.of(outcome.record)}, 1, outcome.cost_s, outcome.record};
  }

  Stage open(const std::string& experiment, int reduction) {
    reduction_ = reduction;
    return {experiment, measure_default(experiment, reduction), evaluator_, rejections_};
  }

  int shorter_than(int reduction) const {
    const double halvings = std::log2(short_run_factor) / task_.rules().work_power;
    return std::min(reduction + static_cast<int>(std::lround(halvings)), space_.max_reduction());
  }

  /// Finds the largest size, up to the default, that the budget can afford. A small run is a poor
  /// predictor, so the default runs at growing sizes.
  int choose_reduction() {
    // If launching takes most of a run's share, a few runs less buy a far larger problem.
    const double affordable_s =
        std::clamp(2 * first_.cost_s, budget_s_ / runs_in_budget, budget_s_ / min_runs_in_budget);
    const auto is_new = [&](int reduction) {
      return reduction < space_.max_reduction() && space_.work({}, reduction) > timing_.work;
    };
    while (true) {
      int reduction = 0;
      while (reduction < space_.max_reduction() &&
             timing_.predicted_s(space_.work({}, reduction)) > affordable_s) {
        ++reduction;
      }
      // A run of the chosen size shows whether the next size is affordable too, if there is one.
      const int next =
          reduction == 0 || is_new(shorter_than(reduction)) ? shorter_than(reduction) : reduction;
      if (!is_new(next)) return reduction;
      measure_default(dataset::sizing_experiment, next);
    }
  }

  /// Searches on a smaller problem, unless that saves little time. Returns the leaders, and notes
  /// the layouts that have lost with every block size.
  std::vector<Position> make_short_runs(int reduction) {
    const int shorter = shorter_than(reduction);
    if (2 * timing_.predicted_s(space_.work({}, shorter)) >
        timing_.predicted_s(space_.work({}, reduction))) {
      return {};
    }
    Stage stage = open(dataset::short_runs_experiment, shorter);
    const double reserve_s = (1 - short_runs_share) * evaluator_.left_s();
    explore(stage, {}, evaluator_.left_s() - reserve_s);
    // A layout is dropped for good, so it gets a second run first.
    stage.run(losing_layouts(stage), reserve_s);
    for (const Entry* entry : losing_layouts(stage)) losers_.insert(layout_of(entry->position));
    std::vector<Position> promoted;
    for (const Entry* entry : leading_rivals(stage, promoted_leaders)) {
      promoted.push_back(entry->position);
    }
    return promoted;
  }

  /// The time for a first run at this position, from the stage's runs that have as many ranks.
  double predicted_s(Stage& stage, const Position& position) const {
    std::vector<double> rates;
    for (const Entry* entry : stage.ranking()) {
      if (entry->position[Axis::ranks] != position[Axis::ranks]) continue;
      rates.push_back(entry->cost_s / space_.work(entry->position, reduction_));
    }
    const double work = space_.work(position, reduction_);
    return rates.empty() ? timing_.predicted_s(work) : median(rates) * work;
  }

  /// Runs those of the positions that are new to the stage. Returns whether there was any.
  bool visit(Stage& stage, const std::vector<Position>& positions, double reserve_s) {
    Entries fresh;
    for (const Position& position : positions) {
      const auto candidate = space_.candidate(position, reduction_, stage.baseline().record);
      if (!candidate || losers_.contains(layout_of(position))) continue;
      const auto is_known = [&](const Entry& entry) { return entry.candidate == *candidate; };
      if (std::ranges::any_of(stage.entries(), is_known)) continue;
      const double cost_s = predicted_s(stage, position);
      if (position[Axis::size] != 0 && cost_s > budget_s_ / min_runs_in_budget) continue;
      fresh.push_back(
          &stage.add({.position = position, .candidate = *candidate, .cost_s = cost_s}));
    }
    return stage.run(fresh, reserve_s) > 0;
  }

  /// Runs the neighbours of the two leaders, until the leaders have no new ones.
  void climb(Stage& stage, double reserve_s) {
    for (std::size_t place = 0; place < 2;) {
      const Entries ranking = stage.ranking();
      if (place >= ranking.size() || is_loser(*ranking[place], *ranking.front())) return;
      const bool has_run =
          visit(stage, space_.neighbours(ranking[place]->position, false), reserve_s);
      place = has_run ? 0 : place + 1;
    }
  }

  /// The best step that each axis has had on its own, all taken together.
  static Position best_steps(Stage& stage) {
    Position combined;
    for (const Entry* entry : stage.ranking()) {
      if (entry == &stage.baseline()) break;
      for (int axis = 0; axis < axis_count; ++axis) {
        int& step = combined.steps.at(axis);
        if (step == 0) step = entry->position.steps.at(axis);
      }
    }
    return combined;
  }

  /// Climbs from `starts`, or else from the default, and then repeats ever fewer leaders, so that
  /// one lucky run does not make a finalist.
  void explore(Stage& stage, const std::vector<Position>& starts, double allowance_s) {
    const double reserve_s = evaluator_.left_s() - allowance_s;
    const double repeats_s = std::max(0.0, repeats_share * allowance_s);
    visit(stage, starts.empty() ? space_.neighbours({}, true) : starts, reserve_s + repeats_s);
    if (starts.empty()) visit(stage, {best_steps(stage)}, reserve_s + repeats_s);
    climb(stage, reserve_s + repeats_s);
    for (const int count : repeated_leaders) {
      const Entries leaders = leading_rivals(stage, count);
      if (leaders.size() <= max_rivals) break;
      stage.run(leaders, reserve_s);
    }
  }

  /// The entry as it enters the confirmation.
  Entry finalist_of(const Entry& entry) const {
    return {entry.position, space_.pinned(entry.candidate, entry.record), {}, 0, entry.cost_s,
            entry.record};
  }

  /// `finalists` begins with the default, so rival i of the result is finalist i + 1.
  static dataset::Confirmation judge(const Entries& finalists) {
    std::vector<std::vector<double>> scores;
    for (const Entry* rival : std::span(finalists).subspan(1)) scores.push_back(rival->scores);
    return dataset::Confirmation::of(finalists.front()->scores, scores);
  }

  static double round_s(const Entries& entries) {
    double total_s = 0;
    for (const Entry* entry : entries) total_s += entry->cost_s;
    return total_s;
  }

  /// Runs the default and its rivals in turns. Each round starts with another of them, so that none
  /// always follows the same one. The rounds never stop because a rival is ahead, as that would
  /// turn luck into a win.
  void run_rounds(Stage& stage, Entries running) {
    for (int round = 0; round < max_rounds && running.size() > 1;) {
      const auto affordable = static_cast<int>(
          std::min<double>(rounds_at_once, evaluator_.left_s() / round_s(running)));
      if (affordable < 1) return;
      Entries turns;
      for (const int end = std::min(max_rounds, round + affordable); round < end; ++round) {
        const auto start = running.begin() + round % std::ssize(running);
        std::ranges::rotate_copy(running, start, std::back_inserter(turns));
      }
      stage.run(turns, 0);
      const dataset::Confirmation so_far = judge(running);
      for (std::size_t i = running.size(); --i > 0;) {
        if (so_far.ratios[i - 1].high < 1 || rejections_.cover(running[i]->position)) {
          running.erase(running.begin() + static_cast<std::ptrdiff_t>(i));
        }
      }
      const auto is_known = [](const Entry* entry) {
        return is_mean_known_within(entry->scores, wanted_precision);
      };
      if (std::ranges::all_of(running, is_known)) return;
    }
  }

  Verdict verdict_without_comparison(const Stage& searched) const {
    const auto is_rival = [&](const Entry& entry) {
      return entry.position.changes() > 0 && !rejections_.cover(entry.position);
    };
    if (std::ranges::any_of(searched.entries(), is_rival)) return Verdict::unconfirmed;
    if (!losers_.empty()) return Verdict::default_stays;
    // The size was open to the search, but the budget did not reach the larger ones.
    if (is_size_free(task_) && rejections_.list().empty()) return Verdict::unconfirmed;
    return Verdict::no_rival;
  }

  Result confirm(Stage& searched) {
    Entry baseline = finalist_of(searched.baseline());
    baseline.candidate.is_default_finalist = true;
    Stage stage(dataset::confirmation_experiment, baseline, evaluator_, rejections_);
    Entries finalists = {&stage.baseline()};
    const auto is_open = [&](const Entry* entry) { return !rejections_.cover(entry->position); };
    // If all rivals are rejected during their trials, the next ones take their place.
    while (std::ranges::count_if(finalists, is_open) == 1) {
      Entries running = {&stage.baseline()};
      for (const Entry* rival : leading_rivals(searched, max_rivals)) {
        // A second rival must leave the first enough trials.
        if (running.size() > 1 && 4 * (round_s(running) + rival->cost_s) > evaluator_.left_s())
          break;
        running.push_back(finalists.emplace_back(&stage.add(finalist_of(*rival))));
      }
      if (running.size() == 1) break;
      run_rounds(stage, running);
    }
    std::erase_if(finalists, std::not_fn(is_open));

    const dataset::Confirmation confirmation = judge(finalists);
    Result result{.winner = confirmation.winner ? *confirmation.winner + 1 : 0,
                  .has_mixed_hosts = stage.has_mixed_hosts()};
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      const Entry& entry = *finalists[i];
      result.finalists.push_back({entry.candidate, entry.scores, entry.record});
      if (i > 0) result.finalists.back().ratio = confirmation.ratios[i - 1];
    }
    result.verdict = result.winner > 0               ? Verdict::improved
                     : confirmation.has_comparison() ? Verdict::default_stays
                                                     : verdict_without_comparison(searched);
    return result;
  }

  const Task& task_;
  Evaluator& evaluator_;
  double budget_s_;
  Outcome first_;
  Space space_;
  Timing timing_;
  /// The reduction of the stage that is being explored.
  int reduction_ = 0;
  Rejections rejections_;
  /// The layouts that have lost on the short runs.
  std::set<Position> losers_;
};

}  // namespace

const char* first_experiment(const Task& task) {
  return is_size_free(task) ? dataset::sizing_experiment : dataset::search_experiment;
}

Result search(const Task& task, Evaluator& evaluator) { return Search(task, evaluator).finish(); }

}  // namespace assay::tune
