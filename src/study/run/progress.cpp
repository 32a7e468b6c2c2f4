#include "study/run/progress.hpp"

#include <algorithm>
#include <set>

#include "base/statistics.hpp"

namespace assay::study {
namespace {

/// Points of one kind miss their estimates by about the same factor.
std::string kind_of(const Point& point) {
  return point.benchmark + point.flag("backend") + point.program.name;
}

}  // namespace

Progress::Progress(const Folder& folder, std::vector<Trial> runs)
    : folder_(folder), runs_(std::move(runs)) {
  for (const Trial& run : runs_) refresh(run);
  extend();
}

bool Progress::extend() {
  std::set<const Point*> seen;
  for (const Trial& run : std::vector(runs_)) {
    if (run.point->within > 0 && seen.insert(run.point).second) extend(*run.point);
  }
  return !missing().empty();
}

void Progress::extend(const Point& point) {
  std::vector<double> scores;
  for (Trial run{&point, 1}; run.trial <= point.max_trials; ++run.trial) {
    const bool is_mine = histories_.contains({&point, run.trial});
    if (run.trial > point.trials) {
      // A point gets no further trials if more than half of its trials have failed.
      if (2 * std::ssize(scores) < run.trial - 1) return;
      if (is_mean_known_within(scores, point.within)) return;
      if (!is_mine) refresh(runs_.emplace_back(run));
    }
    const History past = is_mine ? history(run) : folder_.history(run);
    if (!past.is_done) return;
    if (past.score > 0) scores.push_back(past.score);
  }
}

std::vector<double> Progress::scores(const Point& point) const {
  std::vector<double> found;
  for (auto entry = histories_.lower_bound({&point, 0});
       entry != histories_.end() && entry->first.first == &point; ++entry) {
    if (entry->second.score > 0) found.push_back(entry->second.score);
  }
  return found;
}

const History& Progress::refresh(const Trial& run) {
  History& history = histories_[{run.point, run.trial}];
  const auto count = [&](int sign) {
    if (!history.has_finished()) return;
    for (const std::string& name : {run.point->identity.id, kind_of(*run.point)}) {
      Durations& durations = durations_[name];
      durations.runs += sign;
      durations.taken_s += sign * history.wall_s;
      durations.estimated_s += sign * run.point->estimate.time_s;
      if (durations.runs == 0) durations_.erase(name);
    }
  };
  count(-1);
  history = folder_.history(run);
  count(1);
  return history;
}

std::vector<Trial> Progress::missing() const {
  std::vector<Trial> runs = runs_;
  std::erase_if(runs, [&](const Trial& run) { return history(run).is_done; });
  return runs;
}

int Progress::count(RunStatus status) const {
  return static_cast<int>(std::ranges::count_if(histories_, [&](const auto& entry) {
    const History& history = entry.second;
    return history.is_done && history.status == status &&
           (!history.exclusion || status == RunStatus::failed);
  }));
}

int Progress::count_excluded() const {
  return static_cast<int>(std::ranges::count_if(histories_, [](const auto& entry) {
    return entry.second.is_done && entry.second.exclusion;
  }));
}

int Progress::count_reruns() const {
  int reruns = 0;
  for (const auto& [run, history] : histories_) reruns += history.reruns;
  return reruns;
}

double Progress::time_s(const Point& point) const {
  auto like = durations_.find(point.identity.id);
  if (like == durations_.end()) like = durations_.find(kind_of(point));
  const double ratio =
      like != durations_.end() ? like->second.taken_s / like->second.estimated_s : 1;
  return std::min(ratio * point.estimate.time_s, point.timeout_s);
}

double Progress::time_s(const std::vector<Trial>& runs) const {
  std::set<const Point*> warm;
  double total_s = 0;
  for (const Trial& run : runs) {
    const int starts = 1 + (warm.insert(run.point).second ? run.point->warmup : 0);
    total_s += starts * time_s(*run.point);
  }
  return total_s;
}

}  // namespace assay::study
