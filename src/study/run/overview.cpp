#include "study/run/overview.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "base/statistics.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "results/dataset/fields.hpp"
#include "study/external/builds.hpp"
#include "study/run/cost.hpp"
#include "study/run/current_job.hpp"
#include "study/run/file_lock.hpp"
#include "study/run/jobs.hpp"
#include "study/run/launch.hpp"

namespace assay::study {
namespace {

namespace fs = std::filesystem;

constexpr std::array statuses = {RunStatus::passed, RunStatus::failed, RunStatus::error,
                                 RunStatus::timeout, RunStatus::unverified};

Words command_of(const Study& study, const Point& point, const Context& context) {
  return run_command(study.site, point, current_job(study.site).has_value(), context.program,
                     context.folder.root());
}

std::string memory_text(const Point& point) {
  if (point.estimate.node_bytes == 0 && point.estimate.gpu_bytes == 0) return "sized where it runs";
  std::string host = format_bytes(point.estimate.node_bytes) + " of memory on each node";
  if (point.estimate.gpu_bytes == 0) return host;
  return fmt::format("{} of GPU memory for each rank, {}", format_bytes(point.estimate.gpu_bytes),
                     host);
}

Json known_or_null(double bytes) { return bytes > 0 ? Json(std::llround(bytes)) : Json(); }

/// Whether a run counts as a success. An external program may have no check, so being unverified is
/// its best outcome. Excluding a run excuses anything but a wrong answer.
bool is_acceptable(const Trial& run, const History& history) {
  if (history.status == RunStatus::failed) return false;
  if (history.skipped) return true;
  return history.is_done && (history.status == RunStatus::passed || history.exclusion ||
                             (history.status == RunStatus::unverified && run.point->is_external()));
}

/// A message for each point whose trials are done but spread too widely to be quoted.
std::string spread_text(const Study& study, const Progress& progress) {
  std::set<const Point*> unfinished;
  for (const Trial& run : progress.missing()) unfinished.insert(run.point);
  std::string text;
  for (const Point& point : study.points) {
    const std::vector<double> scores = progress.scores(point);
    if (unfinished.contains(&point) || std::ssize(scores) < std::max(2, point.trials)) continue;
    Moments moments;
    for (const double score : scores) moments.add(score);
    const double margin = relative_margin(scores);
    if (point.within > 0 ? margin <= point.within : !spreads_widely(moments)) continue;
    text += fmt::format(
        "\n  {}\n    wide spread: after {}, the 95% interval reaches {:.1f}% from the mean",
        point.title(), counted(std::ssize(scores), "trial"), 100 * margin);
    if (point.within > 0) text += fmt::format(", and not {:g}%", 100 * point.within);
  }
  return text;
}

/// The builds, each point's command with its time and memory, and the jobs.
std::string commands_text(const Study& study, const std::vector<Batch>& jobs,
                          const Progress& progress, const Context& context) {
  const Site& site = study.site;
  std::string text = builds_text(study, context);
  for (const Point& point : study.points) {
    text +=
        fmt::format("# {}\n# {}{} of about {}; {}\n{}{}\n\n", dataset::escaped(point.title(), {}),
                    point.within > 0 ? fmt::format("{} to ", point.trials) : "",
                    counted(std::max(point.trials, point.max_trials), "trial"),
                    format_duration(point.estimate.time_s), memory_text(point),
                    assignments(point.environment), shell_line(command_of(study, point, context)));
  }
  for (const Batch& job : jobs) {
    text += fmt::format("# {} of trial {}, about {}\n{}\n", counted(std::ssize(job.runs), "run"),
                        job.runs[0].trial, format_duration(progress.time_s(job.runs)),
                        submit_line(site, job, context.folder));
  }
  if (site.submits()) {
    text += fmt::format("\n# SCRIPT:\n{}\n", job_script(site, "MANIFEST", context));
  } else if (const std::string lines = preamble(site); !lines.empty()) {
    text += fmt::format("# Before each command:\n{}\n", lines);
  }
  return text;
}

}  // namespace

std::string dry_run_text(const Study& study, bool lists_commands, const Context& context) {
  // More commands than this would push the table off the screen.
  constexpr std::size_t max_commands = 20;
  const Progress progress(context.folder, interleave(study.points));
  const CostPlan plan = plan_cost(study, progress, context);
  std::string text = cost_table(study, plan);
  if (!text.empty()) text += '\n';
  if (lists_commands || study.points.size() + plan.jobs.size() <= max_commands) {
    text += commands_text(study, plan.jobs, progress, context);
  } else {
    text += "# Add --commands to see each point's command, time and memory.\n";
  }
  PlannedCost total{};
  for (const PlannedCost& cost : plan.runs) {
    total.time_s += cost.time_s;
    total.expected += cost.expected;
    total.requested += cost.requested;
  }
  text += fmt::format(
      "# {}: {}, {}; {} to do, about {}", study.name, counted(std::ssize(study.points), "point"),
      counted(std::ssize(progress.runs()), "run"), plan.runs.size(), format_duration(total.time_s));
  if (study.site.submits()) text += " in " + counted(std::ssize(plan.jobs), "job");
  if (!plan.has_requests) return text;
  return text + fmt::format(", {} node hours expected and {} requested",
                            hours_text(total.expected.node_hours),
                            hours_text(total.requested.node_hours));
}

Json dry_run_json(const Study& study, const Context& context) {
  const Progress progress(context.folder, interleave(study.points));
  const CostPlan plan = plan_cost(study, progress, context);
  std::map<std::string, PlannedCost> costs;
  for (const PlannedCost& cost : plan.runs) costs[cost.run.name()] = cost;
  Json runs = Json::array();
  for (const Trial& run : interleave(study.points)) {
    const Point& point = *run.point;
    Json entry = {{"benchmark", point.benchmark},
                  {"experiment", point.experiment},
                  {"program", point.is_external() ? point.program.name : "assay"},
                  {"environment", variables_of(study.site, point)},
                  {"variables", point.variables},
                  {"point", point.identity.id},
                  {"trial", run.trial},
                  {"command", command_of(study, point, context)},
                  {"estimate_s", point.estimate.time_s},
                  {"timeout_s", point.timeout_s},
                  {"host_bytes_per_node", known_or_null(point.estimate.node_bytes)},
                  {"device_bytes_per_rank", known_or_null(point.estimate.gpu_bytes)}};
    // A run that is done costs nothing more.
    const PlannedCost& cost = costs[run.name()];
    const std::string partition = request_of(study.site, point).partition;
    entry.update({{"partition", partition.empty() ? Json() : Json(partition)},
                  {"expected", cost.expected.json()},
                  {"requested", plan.has_requests ? cost.requested.json() : Json()}});
    if (!point.program.build_words.empty()) entry["build"] = point.program.build_words;
    for (const char* key : {"parameters", "problem", "decomposition"}) {
      entry[key] = point.estimate.plan.value(key, nlohmann::json());
    }
    runs.push_back(std::move(entry));
  }
  return runs;
}

std::string results_text(const Study& study, const Progress& progress) {
  Words counts;
  for (const RunStatus status : statuses) {
    if (const int count = progress.count(status))
      counts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  if (const int count = progress.count_excluded())
    counts.push_back(fmt::format("{} excluded", count));
  std::string text = fmt::format("{}: {} of {} done", study.name,
                                 progress.runs().size() - progress.missing().size(),
                                 counted(std::ssize(progress.runs()), "run"));
  if (!counts.empty()) text += fmt::format(" ({})", fmt::join(counts, ", "));
  int failed_attempts = 0;
  for (const Trial& run : progress.runs()) {
    const History& history = progress.history(run);
    const auto add = [&](const char* status, const std::string& outcome, const fs::path& record) {
      text += fmt::format("\n  {}, trial {}\n    {}: {}\n    {}", run.point->title(), run.trial,
                          status, outcome, record.string());
    };
    if (!history.earlier_wrong_answer.empty()) {
      add(name_of(RunStatus::failed), "a wrong answer, which a rerun does not undo",
          history.earlier_wrong_answer);
    }
    if (history.exclusion) add("excluded", history.exclusion->reason, history.record);
    if (history.skipped) {
      text += fmt::format("\n  {}, trial {}\n    skipped: {}", run.point->title(), run.trial,
                          *history.skipped);
    }
    if (!history.is_done || is_acceptable(run, history)) continue;
    add(history.status_name(), history.outcome, history.record);
    if (!history.has_finished())
      failed_attempts = std::max(failed_attempts, history.failed_attempts);
  }
  text += spread_text(study, progress);
  if (const int count = progress.count_reruns()) {
    text += fmt::format("\n{} excluded for a rerun; 'assay export --excluded' says why",
                        counted(count, "earlier run") + (count == 1 ? " is" : " are"));
  }
  if (failed_attempts == 0) return text;
  return fmt::format("{}\nTo try the errors and timeouts again, run the study with --retries {}",
                     text, failed_attempts);
}

ExitStatus verdict(const Progress& progress) {
  const auto is_so = [&](const Trial& run) {
    const History& history = progress.history(run);
    return is_acceptable(run, history) && history.earlier_wrong_answer.empty();
  };
  return std::ranges::all_of(progress.runs(), is_so) ? ExitStatus::passed : ExitStatus::failed;
}

std::string orphaned_records_text(const Study& study, const Folder& folder) {
  std::set<std::string> names;
  for (const Point& point : study.points) names.insert(point.identity.name);
  int orphans = 0;
  for (const fs::path& file : fs::directory_iterator(folder.root())) {
    const std::string name = Folder::point_name_of(file);
    if (!name.empty() && !names.contains(name)) ++orphans;
  }
  if (orphans == 0) return {};
  return fmt::format("'{}' keeps {} of points that are no longer in the study",
                     folder.root().string(), counted(orphans, "record"));
}

Status read_status(const Context& context) {
  const Study study = context.folder.study();
  Queue queue;
  bool knows_queue = true;
  try {
    queue = read_queue(study.site, context);
  } catch (const EnvironmentError& error) {
    knows_queue = false;
    context.warn(fmt::format("the scheduler's queue cannot be read: {}", error.what()));
  }
  if (const std::string note = orphaned_jobs_text(study, queue, context.folder); !note.empty())
    context.warn(note);
  SpendingReader spent(study);
  const Folder folder(context.folder.root(), std::bind_front(&SpendingReader::add, &spent));
  const Progress progress(folder, interleave(study.points));
  const std::vector<Trial> missing = progress.missing();
  std::string text = results_text(study, progress);
  int running = 0;
  int queued = 0;
  for (const Trial& run : missing) {
    if (FileLock::is_taken(folder.locks(), run.name())) {
      ++running;
      text += fmt::format("\nRunning: {}, trial {}", run.point->title(), run.trial);
    } else if (queue.runs.contains(run.name())) {
      ++queued;
    }
  }
  const auto waiting = std::ssize(missing) - running - queued;
  const double left_s = progress.time_s(missing);
  if (!missing.empty()) {
    text += fmt::format("\n{} running, {}; about {} of run time left", running,
                        knows_queue ? fmt::format("{} queued, {} waiting", queued, waiting)
                                    : fmt::format("{} queued or waiting", waiting),
                        format_duration(left_s));
  }
  if (knows_queue && waiting > 0 && (running == 0 || study.site.submits())) {
    text += "\nRun the study again to start the waiting runs";
    if (study.site.submits()) text += "; the logs of past jobs are in " + folder.logs().string();
  }
  const Spending spending = spent.finish(folder);
  if (!spending.text.empty()) text += "\n\n" + std::string(trimmed(spending.text, "\n"));
  Json json = {{"study", study.name},
               {"runs", progress.runs().size()},
               {"done", progress.runs().size() - missing.size()}};
  for (const RunStatus status : statuses) json[name_of(status)] = progress.count(status);
  json.update({{"excluded", progress.count_excluded()},
               {"rerun", progress.count_reruns()},
               {"running", running},
               {"queued", queued},
               {"waiting", waiting},
               {"jobs", queue.jobs.size()},
               {"left_s", left_s},
               {"spent", spending.json}});
  if (!knows_queue) json["jobs"] = nullptr;
  if (!knows_queue && waiting > 0) json["queued"] = json["waiting"] = nullptr;
  return {text, json};
}

}  // namespace assay::study
