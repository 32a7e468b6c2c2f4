#include "study/tune/study_evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "study/run/queue.hpp"
#include "study/run/runner.hpp"

namespace assay::tune {
namespace {

/// The cost of a launch that was not timed, as in a scheduler's job.
constexpr double untimed_launch_s = 1;
constexpr double max_queue_poll_s = 30;

/// The time after which a run counts as hung.
double hang_limit_s(const Run& run) {
  return run.expected_s > 0 ? 10 * run.expected_s + 60 : HUGE_VAL;
}

}  // namespace

StudyEvaluator::StudyEvaluator(const Request& request, double budget_s,
                               const study::Context& context, study::PlanningOutputs& outputs,
                               Journal& journal)
    : request_(request),
      budget_s_(budget_s),
      context_(context),
      quiet_(context),
      outputs_(outputs),
      journal_(journal),
      resumes_(exists(context.folder.manifest())),
      study_{.name = request.study_name(), .site = request.site} {
  quiet_.say = [this](const std::string& text) {
    if (study_.site.submits()) once(context_.say, text);
  };
  quiet_.warn = [this](const std::string& text) { once(context_.warn, text); };
}

void StudyEvaluator::once(const std::function<void(const std::string&)>& print,
                          const std::string& text) {
  if (printed_.insert(text).second) print(text);
}

std::size_t StudyEvaluator::plan(const Run& run) {
  const Json experiment = experiment_of(request_, run);
  const auto known = std::ranges::find(experiments_, experiment);
  if (known != experiments_.end()) return known - experiments_.begin();

  study::Study single =
      planned_study(request_, run, quiet_, outputs_, [&](const std::string& shortage) {
        // A finalist has run before.
        if (run.experiment == dataset::confirmation_experiment) return;
        if (!run.is_essential && !is_default_too_large_) throw EnvironmentError(shortage);
        is_default_too_large_ = true;
      });
  if (resumes_) {
    study::identify_points(single, false, quiet_);
    study_.labels.merge(single.labels);
    study_.former_points = std::move(single.former_points);
  }
  study_.points.push_back(std::move(single.points[0]));
  experiments_.push_back(experiment);
  is_stored_ = false;
  return experiments_.size() - 1;
}

void StudyEvaluator::store() {
  if (std::exchange(is_stored_, true)) return;
  // The study file that a deposit publishes repeats the same trials.
  Json file = {{"name", study_.name}, {"experiments", experiments_}};
  for (std::size_t i = 0; i < experiments_.size(); ++i) {
    const study::Point& point = study_.points[i];
    file["experiments"][i]["trials"] = point.trials;
    std::erase_if(study_.former_points, [&](const study::Point& former) {
      return former.identity.id == point.identity.id;
    });
  }
  study_.text = file.dump(-1, ' ', false, Json::error_handler_t::replace);
  study::store_study(study_, quiet_);
}

void StudyEvaluator::require_no_unseen_wrong_answer() const {
  for (const study::Point& point : study_.points) {
    for (study::Trial later{&point, point.trials + 1};; ++later.trial) {
      const study::History history = context_.folder.history(later);
      if (!history.status) break;
      if (history.status != RunStatus::failed) continue;
      throw Error(ExitStatus::failed,
                  fmt::format("a candidate gave a wrong answer in an earlier search with more "
                              "trials, so this search has no winner: see '{}'",
                              history.record.string()));
    }
  }
}

void StudyEvaluator::close() {
  for (std::size_t i = study_.points.size(); i-- > 0;) {
    study::Point& point = study_.points[i];
    while (point.trials > 0 && !context_.folder.history({&point, point.trials}).status) {
      --point.trials;
    }
    if (point.trials > 0) continue;
    study_.points.erase(study_.points.begin() + static_cast<std::ptrdiff_t>(i));
    experiments_.erase(experiments_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  is_stored_ = false;
  store();
}

double StudyEvaluator::time_limit_s(const Run& run) const {
  return std::min(hang_limit_s(run), left_s());
}

bool StudyEvaluator::prepare(const Step& step) {
  study::Point& point = study_.points[step.point];
  const study::History history = context_.folder.history(trial_of(step));
  const double limit_s = time_limit_s(*step.run);
  // A larger budget gives a run that was cut off another attempt. So does an error of the default
  // that an earlier invocation has reported, as the user may have removed its cause.
  const bool is_due =
      !history.status ||
      (history.status == RunStatus::timeout && limit_s > 1.25 * history.wall_s) ||
      (history.status == RunStatus::error && step.run->is_essential && journal_.cost_s(history.id));
  if (!is_due || limit_s <= 0) return false;
  point.retries = std::max(point.retries, history.failed_attempts);
  point.timeout_s = limit_s;
  return true;
}

std::vector<Outcome> StudyEvaluator::evaluate(const std::vector<Run>& runs) {
  const Stopwatch clock;
  std::vector<Outcome> outcomes(runs.size());
  std::vector<Step> steps;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    try {
      steps.push_back({&runs[i], plan(runs[i]), &outcomes[i]});
    } catch (const study::Stopped&) {
      throw;
    } catch (const Error& error) {
      if (runs[i].is_essential) throw;
      outcomes[i] = {.kind = Outcome::Kind::refused, .message = error.what()};
      continue;
    }
    int& trials = study_.points[steps.back().point].trials;
    is_stored_ = is_stored_ && trials >= runs[i].trial;
    trials = std::max(trials, runs[i].trial);
  }
  if (study_.site.submits()) {
    complete(steps, 0);
    return outcomes;
  }
  const double planning_s = clock.elapsed_s() / static_cast<double>(runs.size());
  for (const Step& step : steps) complete({step}, planning_s);
  return outcomes;
}

void StudyEvaluator::complete(const std::vector<Step>& steps, double planning_s) {
  const Stopwatch clock;
  std::vector<double> limits_s;
  std::vector<study::Trial> due;
  for (const Step& step : steps) {
    limits_s.push_back(time_limit_s(*step.run));
    if (prepare(step)) due.push_back(trial_of(step));
  }
  if (!due.empty()) {
    store();
    study::make_runs(study_, due, quiet_);
    if (study_.site.submits()) {
      wait_for_jobs(due);
    } else {
      journal_.note_cost(context_.folder.history(due[0]).id, planning_s + clock.elapsed_s());
    }
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Run& run = *steps[i].run;
    const Outcome& outcome = *steps[i].outcome = outcome_of(steps[i], limits_s[i]);
    spent_s_ += outcome.cost_s;
    runs_ += outcome.cost_s > 0 ? 1 : 0;
    if (due.empty()) continue;
    context_.say(
        fmt::format("[{} of {}] {}: {}{}: {}", format_duration(spent_s_),
                    format_duration(request_.budget_s), run.experiment, run.candidate.title(),
                    run.trial > 1 ? fmt::format(", trial {}", run.trial) : "", outcome.message));
  }
}

void StudyEvaluator::wait_for_jobs(const std::vector<study::Trial>& trials) {
  for (double pause_s = 1;; pause_s = std::min(1.2 * pause_s, max_queue_poll_s)) {
    // The queue is read before the records, so a job that ends in between shows in one of them.
    const std::set<std::string> queued = study::read_queue(study_.site, quiet_).runs;
    const std::vector<study::Trial> missing = study::Progress(context_.folder, trials).missing();
    if (missing.empty()) return;
    if (!request_.waits) throw JobsQueued();
    const auto is_queued = [&](const study::Trial& run) { return queued.contains(run.name()); };
    if (std::ranges::none_of(missing, is_queued)) {
      throw EnvironmentError(fmt::format(
          "the jobs have ended without making {}. Their logs are in '{}', and the same command "
          "submits what is missing",
          counted(std::ssize(missing), "run"), context_.folder.logs().string()));
    }
    context_.supervisor.pause(pause_s);
  }
}

Outcome StudyEvaluator::outcome_of(const Step& step, double limit_s) {
  using enum Outcome::Kind;
  const study::History history = context_.folder.history(trial_of(step));
  const std::string out_of_time =
      "the budget ended first; give a larger --budget, or a smaller size";
  if (!history.status) return {.message = out_of_time};
  if (!journal_.cost_s(history.id))
    journal_.note_cost(history.id, history.wall_s + untimed_launch_s);
  Outcome outcome{.cost_s = journal_.cost_s(history.id).value_or(0), .message = history.outcome};
  if (history.status == RunStatus::failed || !history.earlier_wrong_answer.empty()) {
    outcome.kind = wrong_answer;
    outcome.message = fmt::format(
        "a check failed in '{}'",
        (history.status == RunStatus::failed ? history.record : history.earlier_wrong_answer)
            .string());
  } else if (history.exclusion) {
    outcome.message = "its run is excluded, and 'assay study rerun' makes that run again";
  } else if (history.status == RunStatus::passed && history.score > 0) {
    outcome.kind = passed;
    outcome.record = Json::parse(read_file(history.record));
  } else if (history.status == RunStatus::timeout && limit_s < hang_limit_s(*step.run)) {
    outcome.message = out_of_time;
    return outcome;
  } else {
    outcome.kind = error;
  }
  if (step.run->experiment != dataset::sizing_experiment)
    compared_records_.push_back(history.record);
  return outcome;
}

}  // namespace assay::tune
