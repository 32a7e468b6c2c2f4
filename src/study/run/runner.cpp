#include "study/run/runner.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "study/run/attempt.hpp"
#include "study/run/file_lock.hpp"
#include "study/run/jobs.hpp"
#include "study/run/launch.hpp"
#include "study/run/overview.hpp"
#include "study/run/privacy.hpp"

namespace assay::study {
namespace {

constexpr double poll_s = 0.2;

/// Checks beforehand that the launchers and modules exist, as a missing one would give every run
/// the same error.
void require_launchers(const Site& site, const std::vector<Trial>& runs, const Context& context) {
  std::set<std::string> programs;
  for (const Trial& run : runs) {
    const Words words = launcher(site, *run.point, true);
    programs.insert(words.empty() ? context.program : words[0]);
  }
  for (const std::string& program : programs) {
    const CapturedOutput output =
        context.supervisor.capture(in_environment(site, {}, search_for(program)));
    if (output.exit.code() == 0) continue;
    throw EnvironmentError("runs cannot be started on this site: " + output.err);
  }
}

/// Makes the runs that are missing, while other runners may be working on the same folder.
class Runner {
 public:
  Runner(const Study& study, std::vector<Trial> runs, const Context& context)
      : study_(study), context_(context), progress_(context.folder, std::move(runs)) {}

  ExitStatus finish() {
    require_launchers(study_.site, progress_.missing(), context_);
    do {
      for (const Trial& run : progress_.missing()) {
        FileLock lock(context_.folder.locks(), run.name());
        if (lock.take()) complete(run);
      }
      for (const Trial& run : progress_.missing()) {
        FileLock lock(context_.folder.locks(), run.name());
        wait_for(lock, context_, "Waiting for another runner, which has " + run.point->title());
        complete(run);
      }
    } while (progress_.extend());
    context_.say(results_text(study_, progress_));
    return verdict(progress_);
  }

 private:
  void complete(const Trial& run) {
    if (progress_.refresh(run).is_done) return;
    const Point& point = *run.point;
    const Attempts attempts(study_, run, context_);
    attempts.recover();
    while (!progress_.refresh(run).is_done) {
      announce(run);
      if (warm_.insert(&point).second) {
        for (int round = 0; round < point.warmup; ++round) attempts.warm_up();
      }
      attempts.make();
      const History& history = progress_.refresh(run);
      context_.say(fmt::format("  {} in {}: {}", history.status_name(),
                               format_duration(history.wall_s), history.outcome));
    }
  }

  void announce(const Trial& run) const {
    const std::vector<Trial> missing = progress_.missing();
    const int attempt = progress_.history(run).next_attempt();
    context_.say(fmt::format("[{}/{} done, about {} left] {}, trial {}{}",
                             progress_.runs().size() - missing.size(), progress_.runs().size(),
                             format_duration(progress_.time_s(missing)), run.point->title(),
                             run.trial, attempt > 1 ? fmt::format(", attempt {}", attempt) : ""));
  }

  const Study& study_;
  const Context& context_;
  Progress progress_;
  std::set<const Point*> warm_;
};

}  // namespace

void wait_for(FileLock& lock, const Context& context, const std::string& message) {
  if (lock.take()) return;
  context.say(message);
  while (!lock.take()) context.supervisor.pause(poll_s);
}

FileLock machine_lock(const Context& context) {
  utsname system{};
  ::uname(&system);
  return {context.folder.locks(), fmt::format("host {}", system.nodename)};
}

void store_study(Study& study, const Context& context) {
  const Folder& folder = context.folder;
  folder.create();
  FileLock manifest(folder.locks(), "manifest");
  wait_for(manifest, context, "Waiting for another runner to start");
  folder.require_own(study);
  add_provenance(study);
  if (!study.public_files.empty()) {
    std::filesystem::remove_all(folder.public_files());
    publish::copy_files(study.public_files, folder.public_files());
  }
  write_manifest(folder.manifest(), {study});
}

ExitStatus start_study(Study study, const Context& context) {
  store_study(study, context);
  if (const std::string note = orphaned_records_text(study, context.folder); !note.empty())
    context.warn(note);
  return make_runs(study, interleave(study.points), context);
}

ExitStatus make_runs(const Study& study, const std::vector<Trial>& runs, const Context& context) {
  const Folder& folder = context.folder;
  if (study.site.submits()) {
    FileLock manifest(folder.locks(), "manifest");
    wait_for(manifest, context, "Waiting for another runner to start");
    return submit_jobs(study, runs, context);
  }
  // Only one runner works on a machine at a time, because two simultaneous runs would slow each
  // other down.
  FileLock machine = machine_lock(context);
  wait_for(machine, context, "Waiting for another runner of this study on this machine");
  return Runner(study, runs, context).finish();
}

ExitStatus work_job(const std::filesystem::path& manifest, const Context& context) {
  // The lock shows that this job is at work, whatever the scheduler's list says.
  FileLock working(context.folder.locks(), JobFiles{manifest}.lock_name());
  wait_for(working, context, "Waiting for an earlier start of this job");
  Manifest job = read_manifest(manifest);
  // A job that an earlier release submitted has no provenance in its manifest.
  add_provenance(job.study);
  if (const auto current = current_job(job.study.site)) {
    current->require_nodes(job.study.points.at(0).nodes);
  }
  std::vector<Trial> runs;
  for (const Point& point : job.study.points) {
    // The job may be for a trial that `until` has added.
    for (Trial run{&point, 1}; run.trial <= std::max(point.trials, point.max_trials); ++run.trial) {
      if (std::ranges::count(job.runs, run.name()) > 0) runs.push_back(run);
    }
  }
  return Runner(job.study, runs, context).finish();
}

}  // namespace assay::study
