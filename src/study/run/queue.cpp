#include "study/run/queue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <regex>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "study/run/launch.hpp"

namespace assay::study {
namespace {

namespace fs = std::filesystem;

/// The cluster to which the point's job goes, or "" for the local one. The last option wins.
std::string cluster_of(const Site& site, const PointSpec& point) {
  const std::string& expression = site.the_scheduler().cluster;
  if (expression.empty()) return {};
  const std::regex pattern(expression);
  const std::string words = fmt::format("\n{}", fmt::join(allocation(site, point), "\n"));
  std::string cluster;
  for (std::sregex_iterator match(words.begin(), words.end(), pattern), end; match != end;
       ++match) {
    cluster = match->str(1);
  }
  return cluster;
}

/// Fills in the scheduler's `query` or `cancel` for the cluster of the point's job.
Words queue_command(const CommandTemplate& command, const Site& site, const PointSpec& point,
                    const Folder& folder, const Words& ids = {}) {
  TemplateValues values = setting_values(site);
  values.insert({{"name", {job_name(folder)}},
                 {"cluster", text_or_none(cluster_of(site, point))},
                 {"id", ids}});
  return filled_command(command, values);
}

/// The jobs that one query has to find.
struct QueueSearch {
  Scheduler scheduler;
  std::map<std::string, JobFiles, std::less<>> by_token;
  std::map<std::string, JobFiles, std::less<>> by_id;

  /// The job whose id is the entry's first word, or else the first one whose token it has.
  const JobFiles* job_in(std::string_view entry) const {
    entry = trimmed(entry, " \t\r\n");
    const auto job = by_id.find(entry.substr(0, entry.find_first_of(" \t\r\n")));
    if (job != by_id.end()) return &job->second;
    for (std::size_t start = 0, end = 0; start < entry.size(); start = ++end) {
      while (end < entry.size() && std::isalnum(static_cast<unsigned char>(entry[end])) != 0) ++end;
      const auto named = by_token.find(entry.substr(start, end - start));
      if (named != by_token.end()) return &named->second;
    }
    return nullptr;
  }

  void add_jobs_in(std::string_view listing, Queue& queue) const {
    for (std::size_t start = 0; start < listing.size();) {
      const std::size_t end = std::min(listing.find(scheduler.entry, start), listing.size());
      const std::string_view entry = listing.substr(start, end - start);
      start = end + scheduler.entry.size();
      const JobFiles* job = job_in(entry);
      if (job != nullptr && matches_in_lines(scheduler.ended, std::string(entry)).empty()) {
        queue.jobs.insert(job->manifest);
      }
    }
  }
};

}  // namespace

std::string JobFiles::id() const { return fs::exists(id_file()) ? read_file(id_file()) : ""; }

void JobFiles::remove() const {
  for (const fs::path& file : {script(), id_file(), manifest}) fs::remove(file);
}

std::vector<JobFiles> jobs_of(const Folder& folder) {
  std::vector<JobFiles> jobs;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder.jobs(), absent)) {
    if (file.extension() == ".manifest") jobs.push_back({file});
  }
  return jobs;
}

std::string job_name(const Folder& folder) {
  return fmt::format("assay-{}-{:06x}", slug(folder.root().filename(), 24),
                     hash_of(folder.root().native()) >> 40U);
}

EnvironmentError failure_of(const Words& command, const CapturedOutput& output) {
  return EnvironmentError(fmt::format("{} ended with {}: {}", shell_line(command),
                                      output.exit.text(),
                                      output.err.empty() ? output.out : output.err));
}

Queue read_queue(const Context& context) {
  std::map<Words, QueueSearch> searches;
  std::map<fs::path, Words> runs;
  for (const JobFiles& job : jobs_of(context.folder)) {
    Manifest manifest = read_manifest(job.manifest);
    const Site& site = manifest.study.site;
    const Scheduler& scheduler = site.the_scheduler();
    QueueSearch& search =
        searches[queue_command(scheduler.query, site, manifest.study.points.at(0), context.folder)];
    search.scheduler = scheduler;
    search.by_token.emplace(job.token(), job);
    if (const std::string id = job.id(); !id.empty()) search.by_id.emplace(id, job);
    runs[job.manifest] = std::move(manifest.runs);
  }
  Queue queue;
  for (const auto& [command, search] : searches) {
    const CapturedOutput output = context.supervisor.capture(command);
    // The shell's status 127 says that the command itself is not found.
    const int status = output.exit.code();
    if (status != 0 &&
        (status == 127 || output.exit.timed_out ||
         matches_in_lines(search.scheduler.no_jobs, output.err + '\n' + output.out).empty())) {
      throw failure_of(command, output);
    }
    search.add_jobs_in(output.out, queue);
  }
  for (const fs::path& job : queue.jobs) queue.runs.insert(runs[job].begin(), runs[job].end());
  return queue;
}

std::set<std::string> stop_commands(const Study& study, const Folder& folder) {
  const CommandTemplate& cancel = study.site.the_scheduler().cancel;
  if (placeholders_of(cancel).contains("id")) {
    return {shell_line({"assay", "study", "cancel", folder.root()})};
  }
  // Only the options for GPUs can send a point to another cluster than the rest.
  std::map<bool, const Point*> kinds;
  for (const Point& point : study.points) kinds[wants_gpus(study.site, point)] = &point;
  std::set<std::string> commands;
  for (const auto& [on_gpus, point] : kinds) {
    commands.insert(shell_line(queue_command(cancel, study.site, *point, folder)));
  }
  return commands;
}

ExitStatus cancel_jobs(const Context& context) {
  const Folder& folder = context.folder;
  if (!fs::exists(folder.manifest())) {
    throw InputError(fmt::format("'{}' holds no study", folder.root().string()));
  }
  const Queue queue = read_queue(context);
  std::set<Words> commands;
  Words problems;
  for (const fs::path& file : queue.jobs) {
    const Study study = read_manifest(file).study;
    const JobFiles job{file};
    const CommandTemplate& cancel = study.site.the_scheduler().cancel;
    if (job.id().empty() && placeholders_of(cancel).contains("id")) {
      problems.push_back(fmt::format("the id of the job {}-{} is not known, so cancel it yourself",
                                     job_name(folder), job.token()));
      continue;
    }
    commands.insert(queue_command(cancel, study.site, study.points.at(0), folder, {job.id()}));
  }
  for (const Words& command : commands) {
    const CapturedOutput output = context.supervisor.capture(command);
    if (output.exit.code() != 0) problems.emplace_back(failure_of(command, output).what());
  }
  // A job that has ended by itself in the meantime cannot be cancelled, and that is no error.
  if (!problems.empty() && !read_queue(context).jobs.empty()) {
    throw EnvironmentError(fmt::format("{}", fmt::join(problems, "; ")));
  }
  context.say(queue.jobs.empty() ? "The study has no jobs in the queue"
                                 : "Cancelled " + counted(std::ssize(queue.jobs), "job"));
  return ExitStatus::passed;
}

}  // namespace assay::study
