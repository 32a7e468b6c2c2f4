#pragma once

#include <set>

#include "study/tune/journal.hpp"
#include "study/tune/request.hpp"

namespace assay::tune {

/// Thrown if jobs are in the queue, and the request is not to wait for them.
struct JobsQueued : std::exception {};

/// Makes the search's runs as trials of a study, which grows with the search. A run that has a
/// record in the folder is not made again, and costs the budget what it cost then.
class StudyEvaluator final : public Evaluator {
 public:
  StudyEvaluator(const Request& request, double budget_s, const study::Context& context,
                 study::PlanningOutputs& outputs, Journal& journal);

  std::vector<Outcome> evaluate(const std::vector<Run>& runs) override;
  double left_s() const override { return budget_s_ - spent_s_; }

  /// Throws Error if the folder has a wrong answer in a trial that this search has not reached.
  void require_no_unseen_wrong_answer() const;
  /// Stores the study with only the trials that were made, so that none is left waiting.
  void close();

  double spent_s() const { return spent_s_; }
  /// The number of runs that the search has used, including those of earlier invocations.
  int runs() const { return runs_; }
  /// The records of those runs, apart from the sizing runs and any that the budget has cut off.
  const std::vector<std::string>& compared_records() const { return compared_records_; }

 private:
  /// A run that the search has asked for, with its point.
  struct Step {
    const Run* run;
    std::size_t point;
    Outcome* outcome;
  };

  /// Adds the run's point to the study, unless it is there. Returns the point's index. Throws Error
  /// if the benchmark or the site refuses the point.
  std::size_t plan(const Run& run);
  study::Trial trial_of(const Step& step) { return {&study_.points[step.point], step.run->trial}; }
  double time_limit_s(const Run& run) const;
  /// Whether the run is still to be made. If so, its point gets the time limit and the attempt.
  bool prepare(const Step& step);
  void store();
  /// Makes the steps' missing runs with one call of the study's runner, and fills in all outcomes.
  void complete(const std::vector<Step>& steps, double planning_s);
  void wait_for_jobs(const std::vector<study::Trial>& trials);
  Outcome outcome_of(const Step& step, double limit_s);
  void once(const std::function<void(const std::string&)>& print, const std::string& text);

  const Request& request_;
  double budget_s_;
  const study::Context& context_;
  /// The same, but repeats no message, and leaves the progress of local runs to this class.
  study::Context quiet_;
  study::PlanningOutputs& outputs_;
  Journal& journal_;
  bool resumes_;

  study::Study study_;
  std::vector<Json> experiments_;  ///< One for each point.
  bool is_stored_ = false;
  /// Whether the site is too small even for the default. Rivals are then not refused for that.
  bool is_default_too_large_ = false;
  std::set<std::string> printed_;
  double spent_s_ = 0;
  int runs_ = 0;
  std::vector<std::string> compared_records_;
};

}  // namespace assay::tune
