#include "study/tune/tune.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "formats/text.hpp"
#include "study/run/launch.hpp"
#include "study/run/runner.hpp"
#include "study/spec/expand.hpp"
#include "study/tune/space.hpp"
#include "study/tune/study_evaluator.hpp"

namespace assay::tune {
namespace {

constexpr const char* script_name = "winner.sh";

/// The part of the budget that the runs may take. The rest is for drawing the report.
double running_budget_s(const Request& request) {
  return request.budget_s - std::min(0.15 * request.budget_s, 10.0);
}

/// The name of the benchmark's input file, or nothing if no such file can describe the runs.
std::string input_name(const Request& request) {
  const bool reads_one = request.catalog.at(request.benchmark.description.name).contains("dat");
  const StudyRules& rules = request.benchmark.study;
  return reads_one && rules.tuning->fits_input_file(request.flags) ? rules.input_file.name : "";
}

/// Plans the first run, and refuses a budget that is certain to end before that run does.
study::Point plan_first_run(const Request& request, const Task& task, const study::Context& context,
                            study::PlanningOutputs& outputs) {
  context.folder.require_own({.name = request.study_name()});
  const Run first{.experiment = first_experiment(task),
                  .candidate = first_candidate(task),
                  .is_essential = true};
  study::Point point = planned_study(request, first, context, outputs, context.warn).points.front();
  const double asked_s = to_number<double>(point.flag("time")).value_or(0);
  // An estimate is for a recent server, and this machine may be several times as fast.
  const bool is_estimated = request.site.is_local() && point.estimate.node_bytes > 0;
  const double least_s = std::max(asked_s, is_estimated ? point.estimate.time_s / 10 : 0);
  if (least_s < running_budget_s(request)) return point;
  throw InputError(fmt::format(
      "a single run takes about {}, and a search needs ten or more: give a larger --budget{}",
      format_duration(is_estimated ? point.estimate.time_s : asked_s),
      request.flags.contains("time") ? ", or leave out --time"
      : is_size_free(task)           ? ""
                                     : ", or leave the size to the search"));
}

/// The winner's settings as the benchmark's input file.
std::string input_text(const Request& request, const Result& result) {
  Json parameters = result.finalists[result.winner].record.at("parameters");
  for (const std::string& flag : request.benchmark.study.size_flags) {
    const auto given = result.recommended.flags.find(flag);
    if (given != result.recommended.flags.end()) parameters[flag] = Json::parse(given->second);
  }
  if (!request.flags.contains("time")) {
    parameters["time_s"] = request.benchmark.study.tuning->default_time_s;
  }
  return request.benchmark.study.input_file.text(parameters);
}

void write_winner(Summary& summary, const Request& request, const study::Context& context,
                  Journal& journal) {
  const Json experiment = experiment_of(request, summary.result.recommended);
  const study::Point point = study::expand_experiment(experiment, request.site, request.catalog)[0];
  summary.command = study::run_command(request.site, point, true, context.program, {});
  // The last word is --output, which is the user's to choose.
  summary.command.pop_back();
  summary.command_line = study::shell_line(summary.command);
  journal.write_result(script_name,
                       fmt::format("#!/bin/bash\n{}exec {} \"$@\"\n", study::preamble(request.site),
                                   summary.command_line));
  summary.script = context.folder.root() / script_name;
  std::filesystem::permissions(summary.script, std::filesystem::perms::owner_exec,
                               std::filesystem::perm_options::add);
  if (const std::string name = input_name(request); !name.empty()) {
    journal.write_result(name, input_text(request, summary.result));
    summary.input_file = context.folder.root() / name;
  }
}

}  // namespace

std::string dry_run_text(const Request& request, const study::Context& context) {
  study::PlanningOutputs outputs;
  const study::Point first =
      plan_first_run(request, task_of(request, context, outputs), context, outputs);
  return fmt::format(
      "# The runs take up to {} on {}. Each depends on those before it, and this is the first:\n{}",
      format_duration(request.budget_s), counted(request.nodes, "node"),
      study::shell_line(
          study::run_command(request.site, first, true, context.program, context.folder.root())));
}

std::optional<Summary> run(const Request& request, const study::Context& context) {
  study::PlanningOutputs outputs;
  const Task task = task_of(request, context, outputs);
  plan_first_run(request, task, context, outputs);

  context.folder.create();
  study::FileLock lock(context.folder.locks(), "tuning");
  study::wait_for(lock, context, "Waiting for another 'assay tune' in this folder");
  Journal journal(context.folder.root());
  journal.require_replaceable(script_name);
  if (!input_name(request).empty()) journal.require_replaceable(input_name(request));
  journal.remove_results();

  StudyEvaluator evaluator(request, running_budget_s(request), context, outputs, journal);
  Summary summary{.budget_s = request.budget_s};
  try {
    summary.result = search(task, evaluator);
  } catch (const JobsQueued&) {
    return std::nullopt;
  }
  evaluator.close();
  evaluator.require_no_unseen_wrong_answer();
  summary.spent_s = evaluator.spent_s();
  summary.runs = evaluator.runs();
  summary.records = evaluator.compared_records();
  write_winner(summary, request, context, journal);
  return summary;
}

}  // namespace assay::tune
