#pragma once

#include <deque>
#include <set>

#include "study/tune/search.hpp"
#include "study/tune/space.hpp"

namespace assay::tune {

/// A candidate and its runs in one stage.
struct Entry {
  Position position;
  Candidate candidate;
  std::vector<double> scores;
  int trials = 0;
  double cost_s = 0;  ///< The mean of the runs that passed, or else a prediction.
  Json record;

  double score() const { return median(scores); }
};
using Entries = std::vector<Entry*>;

/// The candidates that can no longer win, in this stage or in any later one.
class Rejections {
 public:
  void add(const Entry& entry, const std::string& reason, Outcome::Kind kind);
  /// A transport or a size that has failed on its own also rules out its combinations.
  bool cover(const Position& position) const;
  const std::vector<Rejection>& list() const { return list_; }

 private:
  std::set<Position> positions_;
  std::vector<Rejection> list_;
};

/// Runs the default, without which the search cannot go on. Throws Error unless the run passes.
Outcome run_default(Evaluator& evaluator, const std::string& experiment, const Candidate& candidate,
                    double expected_s);

/// Candidates that are compared with each other on one problem size, as one experiment.
class Stage {
 public:
  /// `baseline` is the default, with the record of a run that passed.
  Stage(std::string experiment, Entry baseline, Evaluator& evaluator, Rejections& rejections);

  Entry& baseline() { return entries_.front(); }
  Entry& add(Entry entry) { return entries_.emplace_back(std::move(entry)); }
  const std::deque<Entry>& entries() const { return entries_; }
  /// The entries that have a score and may win, the fastest first.
  Entries ranking();

  /// Makes the next trial of each entry, in this order. An entry is skipped if its trial would
  /// leave less than `reserve_s` of the budget. Returns the number of trials made.
  int run(const Entries& entries, double reserve_s);
  /// Whether the runs that passed were on different sets of nodes.
  bool has_mixed_hosts() const { return host_sets_.size() > 1; }

 private:
  void take(Entry& entry, const Outcome& outcome);

  std::string experiment_;
  Evaluator& evaluator_;
  Rejections& rejections_;
  std::deque<Entry> entries_;
  /// The kinds of reason for which the default is unofficial.
  std::set<std::string> excused_;
  std::set<std::set<std::string>> host_sets_;
};

}  // namespace assay::tune
