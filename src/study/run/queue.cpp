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
#include "study/run/file_lock.hpp"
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

/// Fills in the scheduler's `query` or `cancel` for a job on this cluster.
Words queue_command(const CommandTemplate& command, const Site& site, const std::string& cluster,
                    const Folder& folder, const Words& ids = {}) {
  TemplateValues values = setting_values(site);
  values.insert({{"name", {job_name(folder)}}, {"cluster", text_or_none(cluster)}, {"id", ids}});
  return filled_command(command, values);
}

/// Whether today's definition applies to a job that was submitted with the site `then`.
bool has_same_scheduler(const Site& today, const Site& then) {
  return today.scheduler == then.scheduler &&
         today.the_scheduler().title == then.the_scheduler().title;
}

/// An id without the server or the array index that may follow its number, as in `123.head`. One
/// command of a scheduler may print such a suffix, and another may shorten or omit it.
std::string_view bare_id(std::string_view id) { return id.substr(0, id.find_first_of(".@;[")); }

/// Whether a query's output is a list of jobs, which may be empty.
bool has_answered(const CapturedOutput& output, const Scheduler& scheduler) {
  // The shell's status 127 says that the command itself is not found.
  if (output.exit.code() == 127 || output.exit.timed_out) return false;
  if (output.exit.code() == 0 && !output.out.empty()) return true;
  if (!matches_in_lines(scheduler.no_jobs, output.err + '\n' + output.out).empty()) return true;
  // A site's wrapper may drop the exit status of a command that could not reach its server.
  constexpr const char* no_contact =
      "(?:not|n't|unable to|failed to) (?:connect|contact|reach|respond)|timed out|refused|is down";
  return output.exit.code() == 0 && matches_in_lines(no_contact, lower_case(output.err)).empty();
}

/// The jobs that one query has to find.
class QueueSearch {
 public:
  explicit QueueSearch(const Scheduler& scheduler) : scheduler_(scheduler) {}

  void add(const JobFiles& job) {
    by_token_.emplace(job.token(), job);
    if (const std::string id = job.id(); !id.empty()) by_id_.emplace(id, job);
  }

  void run(const Words& query, const Context& context, Queue& queue) const {
    const CapturedOutput output = context.supervisor.capture(query);
    if (!has_answered(output, scheduler_)) throw failure_of(query, output);
    std::set<fs::path> listed;
    for (std::size_t start = 0; start < output.out.size();) {
      const std::size_t end = std::min(output.out.find(scheduler_.entry, start), output.out.size());
      const std::string entry = output.out.substr(start, end - start);
      start = end + scheduler_.entry.size();
      const JobFiles* job = job_in(entry);
      if (job == nullptr) continue;
      listed.insert(job->manifest);
      if (!matches_in_lines(scheduler_.ended, entry).empty()) continue;
      const Words ids = matches_in_lines(scheduler_.listed_id, entry);
      queue.jobs.emplace(job->manifest, ids.empty() ? job->id() : ids.front());
    }
    // A job that is at work has not ended, even if the list lacks it.
    for (const auto& [token, job] : by_token_) {
      if (listed.contains(job.manifest)) continue;
      if (FileLock::is_taken(context.folder.locks(), job.lock_name())) {
        queue.jobs.emplace(job.manifest, job.id());
      }
    }
  }

 private:
  /// The first job whose token the entry has, or else the one whose id is the entry's first word.
  const JobFiles* job_in(std::string_view entry) const {
    for (std::size_t start = 0, end = 0; start < entry.size(); start = ++end) {
      while (end < entry.size() && std::isalnum(static_cast<unsigned char>(entry[end])) != 0) ++end;
      const auto named = by_token_.find(entry.substr(start, end - start));
      if (named != by_token_.end()) return &named->second;
    }
    entry = trimmed(entry, " \t\r\n");
    // A star marks an id that was cut short.
    return job_with_id(entry.substr(0, entry.find_first_of(" \t\r\n*")));
  }

  /// The job that has this id, or one that differs from it only in the length of its suffix.
  const JobFiles* job_with_id(std::string_view id) const {
    if (const auto job = by_id_.find(id); job != by_id_.end()) return &job->second;
    const std::string_view bare = bare_id(id);
    if (bare.empty()) return nullptr;
    for (auto job = by_id_.lower_bound(bare); job != by_id_.end() && job->first.starts_with(bare);
         ++job) {
      const std::string& own = job->first;
      if (bare_id(own) == bare && (own.starts_with(id) || id.starts_with(own))) return &job->second;
    }
    return nullptr;
  }

  Scheduler scheduler_;
  std::map<std::string, JobFiles, std::less<>> by_token_;
  std::map<std::string, JobFiles, std::less<>> by_id_;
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

Queue read_queue(const Site& site, const Context& context) {
  return read_queue(site, jobs_of(context.folder), context);
}

Queue read_queue(const Site& site, const std::vector<JobFiles>& jobs, const Context& context) {
  std::map<Words, QueueSearch> searches;
  std::map<fs::path, Words> runs;
  for (const JobFiles& job : jobs) {
    Manifest manifest = read_manifest(job.manifest);
    const Study& then = manifest.study;
    const Site& asked = has_same_scheduler(site, then.site) ? site : then.site;
    const Scheduler& scheduler = asked.the_scheduler();
    const Words query = queue_command(scheduler.query, asked,
                                      cluster_of(then.site, then.points.at(0)), context.folder);
    searches.try_emplace(query, scheduler).first->second.add(job);
    runs[job.manifest] = std::move(manifest.runs);
  }
  Queue queue;
  for (const auto& [query, search] : searches) search.run(query, context, queue);
  for (const auto& [job, id] : queue.jobs) queue.runs.insert(runs[job].begin(), runs[job].end());
  return queue;
}

std::string orphaned_jobs_text(const Study& study, const Queue& queue, const Folder& folder) {
  std::set<std::string> names;
  for (const Point& point : study.points) names.insert(point.identity.name);
  const auto orphans = std::ranges::count_if(queue.runs, [&](const std::string& run) {
    return !names.contains(Folder::point_name_of(run + ".json"));
  });
  if (orphans == 0) return {};
  return fmt::format(
      "the queue still has {} of points that are no longer in the study. To save that time, give "
      "{}, and then run the study again",
      counted(orphans, "run"), shell_line({"assay", "study", "cancel", folder.root()}));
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
    commands.insert(
        shell_line(queue_command(cancel, study.site, cluster_of(study.site, *point), folder)));
  }
  return commands;
}

ExitStatus cancel_jobs(const Context& context) {
  const Folder& folder = context.folder;
  const Site site = folder.study().site;
  const Queue queue = read_queue(site, context);
  std::set<Words> commands;
  Words problems;
  for (const auto& [file, id] : queue.jobs) {
    const Study then = read_manifest(file).study;
    const Site& asked = has_same_scheduler(site, then.site) ? site : then.site;
    const CommandTemplate& cancel = asked.the_scheduler().cancel;
    if (id.empty() && placeholders_of(cancel).contains("id")) {
      problems.push_back(fmt::format("the id of the job {}-{} is not known, so cancel it yourself",
                                     job_name(folder), JobFiles{file}.token()));
      continue;
    }
    commands.insert(
        queue_command(cancel, asked, cluster_of(then.site, then.points.at(0)), folder, {id}));
  }
  for (const Words& command : commands) {
    const CapturedOutput output = context.supervisor.capture(command);
    if (output.exit.code() != 0) problems.emplace_back(failure_of(command, output).what());
  }
  // A job that has ended by itself in the meantime cannot be cancelled, and that is no error.
  if (!problems.empty() && !read_queue(site, context).jobs.empty()) {
    throw EnvironmentError(fmt::format("{}", fmt::join(problems, "; ")));
  }
  context.say(queue.jobs.empty() ? "The study has no jobs in the queue"
                                 : "Cancelled " + counted(std::ssize(queue.jobs), "job"));
  return ExitStatus::passed;
}

}  // namespace assay::study
