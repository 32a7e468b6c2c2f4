#include "study/tally.hpp"

#include <algorithm>
#include <set>

namespace assay::study {
namespace {

struct Sums {
  double taken_s = 0;
  double estimated_s = 0;
};

}  // namespace

Tally::Tally(const Folder& folder, std::vector<Trial> runs)
    : folder_(folder), runs_(std::move(runs)) {
  for (const Trial& run : runs_) refresh(run);
}

const History& Tally::refresh(const Trial& run) {
  return histories_[{run.point, run.trial}] = folder_.history(run);
}

std::vector<Trial> Tally::missing() const {
  std::vector<Trial> runs = runs_;
  std::erase_if(runs, [&](const Trial& run) { return history(run).is_done; });
  return runs;
}

int Tally::count(const std::string& status) const {
  return static_cast<int>(std::ranges::count_if(histories_, [&](const auto& entry) {
    return entry.second.is_done && entry.second.status == status;
  }));
}

double Tally::time_s(const std::vector<Trial>& runs) const {
  const auto kind = [](const Point& point) { return point.benchmark + point.flag("backend"); };
  // By points' ids, and by kinds.
  std::map<std::string, Sums> sums;
  for (const auto& [key, history] : histories_) {
    if (!is_verdict(history.status)) continue;
    const Point& point = *key.first;
    for (const std::string& name : {point.id, kind(point)}) {
      sums[name].taken_s += history.wall_s;
      sums[name].estimated_s += point.estimate_s;
    }
  }
  std::set<const Point*> warm;
  double total_s = 0;
  for (const Trial& run : runs) {
    const Point& point = *run.point;
    auto like = sums.find(point.id);
    if (like == sums.end()) like = sums.find(kind(point));
    const double ratio = like != sums.end() ? like->second.taken_s / like->second.estimated_s : 1;
    const int starts = 1 + (warm.insert(&point).second ? point.warmup : 0);
    total_s += starts * std::min(ratio * point.estimate_s, point.timeout_s);
  }
  return total_s;
}

}  // namespace assay::study
