#pragma once

#include <map>
#include <string>
#include <vector>

#include "study/run/folder.hpp"

namespace assay::study {

/// The state of a set of runs, as the records in their folder give it.
class Progress {
 public:
  /// Tracks these runs, and the trials that `until` has added to them so far.
  Progress(const Folder& folder, std::vector<Trial> runs);

  /// Adds a trial for each point whose trials in the folder are all done, and whose mean is not yet
  /// known to the precision that `until` asks for. Returns whether any run is missing.
  bool extend();
  /// Scores of the point's trials. A trial without a score is left out.
  std::vector<double> scores(const Point& point) const;

  /// Reads the run's records again.
  const History& refresh(const Trial& run);
  const History& history(const Trial& run) const { return histories_.at({run.point, run.trial}); }

  const std::vector<Trial>& runs() const { return runs_; }
  /// The runs that are not done, in their order.
  std::vector<Trial> missing() const;
  /// The number of runs that are done and have this status. An excluded run counts only if it
  /// failed.
  int count(RunStatus status) const;
  /// The number of runs that are done and excluded.
  int count_excluded() const;
  /// The number of earlier runs that `study rerun` has replaced.
  int count_reruns() const;
  /// The predicted time of one run of a point, from the point's own finished trials. Without any,
  /// its estimate is scaled by how the estimates of similar points have turned out.
  double time_s(const Point& point) const;
  /// The predicted time of these runs in one job, including warm-up runs.
  double time_s(const std::vector<Trial>& runs) const;

 private:
  /// The measured and the estimated times of the finished runs, each added up.
  struct Durations {
    int runs = 0;
    double taken_s = 0;
    double estimated_s = 0;
  };

  void extend(const Point& point);

  const Folder& folder_;
  std::vector<Trial> runs_;
  std::map<std::pair<const Point*, int>, History> histories_;
  /// The durations by the id of each point, and by each kind of point.
  std::map<std::string, Durations> durations_;
};

}  // namespace assay::study
