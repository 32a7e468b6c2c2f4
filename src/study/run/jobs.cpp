#include "study/run/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "study/run/attempt.hpp"
#include "study/run/file_lock.hpp"
#include "study/run/launch.hpp"
#include "study/run/overview.hpp"

namespace assay::study {
namespace {

namespace fs = std::filesystem;

/// The file pattern for a job's log. In sbatch's patterns, %% is a percent sign. A backslash
/// anywhere turns off all substitutions, and is dropped unless it is doubled.
std::string slurm_log_pattern(const Folder& folder) {
  const std::string logs = folder.logs();
  const char special = logs.find('\\') != std::string::npos ? '\\' : '%';
  std::string pattern;
  for (const char letter : logs) pattern.append(letter == special ? 2 : 1, letter);
  return pattern + (special == '%' ? "/job-%j.log" : "/jobs.log");
}

/// The file for the scheduler's own messages about a job. Each scheduler gives some characters of a
/// path a meaning, so such a path is not handed over. The job's script writes its log either way.
std::string scheduler_log(const Folder& folder, const JobFiles& job) {
  const std::string path = folder.logs() / fmt::format("scheduler-{}.log", job.token());
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("+-./_").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(path, is_plain) ? path : "/dev/null";
}

/// A scheduler whose `submit` has no {script} reads the script from its standard input.
bool takes_script_as_input(const Scheduler& scheduler) {
  return !placeholders_of(scheduler.submit).contains("script");
}

Words submit_command(const Site& site, const PointSpec& point, double limit_s, const Folder& folder,
                     const JobFiles& job, const fs::path& script, bool is_test = false) {
  TemplateValues values = request_values(site, point, limit_s);
  values.insert({{"name", {job_name(folder)}},
                 {"token", {job.token()}},
                 {"script", {script}},
                 {"log", {scheduler_log(folder, job)}},
                 {"slurm_log", {slurm_log_pattern(folder)}},
                 {"test", yes_or_none(is_test)}});
  return filled_command(site.the_scheduler().submit, values);
}

/// Submits one job.
class Submission {
 public:
  Submission(const Study& study, const Batch& batch, const Context& context)
      : study_(study),
        batch_(batch),
        context_(context),
        scheduler_(study.site.the_scheduler()),
        point_(*batch.runs[0].point),
        job_{context.folder.jobs() / (unique_token() + ".manifest")} {}

  /// Returns whether the job is in the queue. If the scheduler refuses its nodes, its runs get
  /// error records.
  bool submit(const Site& job_site, double estimate_s) const {
    Manifest manifest{{.name = study_.name, .site = job_site, .labels = study_.labels}};
    for (const Trial& run : batch_.runs) {
      manifest.study.points.push_back(*run.point);
      manifest.runs.push_back(run.name());
    }
    write_manifest(job_.manifest, manifest);
    write_new_file(job_.script(), job_script(study_.site, job_.manifest, context_));
    const std::string what = fmt::format("{} of trial {}", counted(std::ssize(batch_.runs), "run"),
                                         batch_.runs[0].trial);
    const Words words = command(study_.site, point_, false);
    const CapturedOutput output = call(words);
    // A site's hooks may print further lines. A command that fails may still have queued the job.
    const Words ids = matches_in_lines(scheduler_.submitted, output.out);
    if (!ids.empty()) write_new_file(job_.id_file(), ids.back());
    if (output.exit.code() == 0) {
      if (ids.empty()) require_queued(words, output);
      context_.say(fmt::format("Submitted job {}: {} on {}, {}; about {}",
                               ids.empty() ? job_.token() : ids.back(), what,
                               counted(point_.nodes, "node"), counted(point_.ranks, "rank"),
                               format_duration(estimate_s)));
      return true;
    }
    if (point_.host.empty() || !is_refused_for_its_nodes(output)) throw failure_of(words, output);
    std::string cause = output.err;
    std::ranges::replace(cause, '\n', ' ');
    context_.warn(fmt::format("{} refuses {} for {}, which is recorded as an error: {}",
                              scheduler_.title, point_.host, what, cause));
    for (const Trial& run : batch_.runs) {
      Attempts(study_, run, context_)
          .store_refusal(fmt::format("{} refused the job: {}", scheduler_.title, cause));
    }
    job_.remove();
    return false;
  }

 private:
  Words command(const Site& site, const PointSpec& point, bool is_test) const {
    return submit_command(site, point, batch_.limit_s, context_.folder, job_, job_.script(),
                          is_test);
  }

  CapturedOutput call(const Words& words) const {
    return context_.supervisor.capture(
        words, takes_script_as_input(scheduler_) ? job_.script() : fs::path("/dev/null"));
  }

  /// Without an id, only the queue or a record can show that the job was accepted.
  void require_queued(const Words& words, const CapturedOutput& output) const {
    const auto has_run = [&] { return context_.folder.history(batch_.runs[0]).is_done; };
    // A submit command may run the job at once, and a short job may end during the query.
    if (has_run() || !read_queue(study_.site, {job_}, context_).jobs.empty() || has_run()) return;
    const std::string printed(trimmed(output.out + '\n' + output.err, "\n"));
    throw EnvironmentError(fmt::format(
        "{} printed no job id that matches '{}', and the queue does not list the job. If the job "
        "exists, cancel it, and correct 'submitted' in 'scheduler_definition'. The command printed "
        "{}",
        words[0], scheduler_.submitted, printed.empty() ? "nothing" : "this: " + printed));
  }

  /// Other causes, such as a wrong account or a full queue, must not be blamed on the nodes.
  bool is_refused_for_its_nodes(const CapturedOutput& refusal) const {
    if (!matches_in_lines(scheduler_.bad_host, refusal.err).empty()) return true;
    if (!placeholders_of(scheduler_.submit).contains("test")) return false;
    const auto would_be_taken = [&](const Site& site, const PointSpec& point) {
      return call(command(site, point, true)).exit.code() == 0;
    };
    if (would_be_taken(study_.site, point_)) return false;
    Site any_hosts = study_.site;
    any_hosts.hosts.clear();
    PointSpec anywhere = point_;
    anywhere.host.clear();
    return would_be_taken(any_hosts, anywhere);
  }

  const Study& study_;
  const Batch& batch_;
  const Context& context_;
  const Scheduler& scheduler_;
  const Point& point_;
  JobFiles job_;
};

}  // namespace

std::vector<Batch> batches(const Study& study, const std::vector<Trial>& runs,
                           const Progress& progress) {
  std::vector<Batch> found;
  std::map<std::tuple<int, int, int, int, int, Words>, std::size_t> places;
  for (const Trial& run : runs) {
    const Point& point = *run.point;
    // Together with the site, these decide all placeholders of the job's command.
    const auto [place, is_new] =
        places.try_emplace({run.trial, point.nodes, point.ranks, point.threads(),
                            request_of(study.site, point).gpus, planned_hosts(study.site, point)},
                           found.size());
    if (is_new) found.emplace_back();
    found[place->second].runs.push_back(run);
  }
  for (Batch& batch : found) {
    double timeout_s = 0;
    std::vector<Trial> at_most = batch.runs;
    for (const Trial& run : batch.runs) {
      timeout_s = std::max(timeout_s, run.point->timeout_s);
      // The limit covers the most trials that `until` can add, because the job that ends last makes
      // them.
      at_most.insert(at_most.end(), std::max(0, run.point->max_trials - run.point->trials), run);
    }
    batch.limit_s = time_limit_s(study.site, progress.time_s(at_most), timeout_s);
  }
  return found;
}

std::string submit_line(const Site& site, const Batch& batch, const Folder& folder) {
  return shell_line(submit_command(site, *batch.runs[0].point, batch.limit_s, folder, {"TOKEN"},
                                   "SCRIPT")) +
         (takes_script_as_input(site.the_scheduler()) ? " < SCRIPT" : "");
}

std::string job_script(const Site& site, const fs::path& manifest, const Context& context) {
  const Scheduler& scheduler = site.the_scheduler();
  std::string script = "#!/bin/bash\n";
  if (scheduler.script_redirects) {
    const std::string token = JobFiles{manifest}.token();
    const std::string id = scheduler.id_variable.empty()
                               ? token
                               : fmt::format("\"${{{}:-{}}}\"", scheduler.id_variable, token);
    script +=
        fmt::format("exec >>{}{}.log 2>&1\n{}\n", shell_line({context.folder.logs() / "job-"}), id,
                    shell_line({"cd", fs::current_path()}));
    // PBS and Grid Engine start a login shell, whose profile may replace these variables.
    for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
      const std::string value = environment_variable(name).value_or("");
      if (value.empty()) continue;
      script += fmt::format("export {0}={1}\"${{{0}:+:${0}}}\"\n", name, shell_line({value}));
    }
  }
  return fmt::format(
      "{}{}exec {}\n", script, preamble(site),
      shell_line({context.program, "study", "work", context.folder.root(), manifest}));
}

ExitStatus submit_jobs(const Study& study, const std::vector<Trial>& wanted,
                       const Context& context) {
  const Folder& folder = context.folder;
  // The queue is read before the records, so a job that ends in between shows in one or the other.
  const Queue queue = read_queue(study.site, context);
  if (const std::string note = orphaned_jobs_text(study, queue, folder); !note.empty())
    context.warn(note);
  Progress progress(folder, wanted);
  // The outcomes of lost attempts are recovered here, because a new job for a dead node might wait
  // for ever.
  for (const Trial& run : progress.missing()) {
    FileLock lock(folder.locks(), run.name());
    if (queue.runs.contains(run.name()) || !lock.take()) continue;
    Attempts(study, run, context).recover();
    progress.refresh(run);
  }
  for (const JobFiles& job : jobs_of(folder)) {
    if (!queue.jobs.contains(job.manifest)) job.remove();
  }
  std::vector<Trial> runs = progress.missing();
  if (runs.empty()) {
    context.say(results_text(study, progress));
    return verdict(progress);
  }
  const auto queued =
      std::erase_if(runs, [&](const Trial& run) { return queue.runs.contains(run.name()); });
  if (queued > 0) {
    context.say(fmt::format("Already in the queue: {}", counted(std::int64_t(queued), "run")));
  }
  ExitStatus status = ExitStatus::passed;
  // Each job's manifest stores the site with only the job's own hosts. With all hosts in each,
  // thousands of jobs would fill the disk.
  Site job_site = study.site;
  job_site.groups.clear();
  for (const Batch& batch : batches(study, runs, progress)) {
    job_site.hosts = planned_hosts(study.site, *batch.runs[0].point);
    if (!Submission(study, batch, context).submit(job_site, progress.time_s(batch.runs))) {
      status = ExitStatus::failed;
    }
  }
  context.say("To see how far it is: " + shell_line({"assay", "study", "status", folder.root()}));
  for (const std::string& command : stop_commands(study, folder)) {
    context.say("To stop it: " + command);
  }
  return status;
}

}  // namespace assay::study
