#include "study/run/attempt.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "base/files.hpp"
#include "base/times.hpp"
#include "base/units.hpp"
#include "record/keys.hpp"
#include "record/result_files.hpp"
#include "study/external/program_run.hpp"
#include "study/run/launch.hpp"
#include "study/run/privacy.hpp"

namespace assay::study {
namespace {

namespace fs = std::filesystem;

/// The JSON in a result file of the run, or null if the file does not exist.
Json handed_over(const fs::path& file) {
  return fs::exists(file) ? Json::parse(read_file(file)) : Json();
}

bool is_finished(const Json& record) {
  return !record.is_null() && has_finished(keys::status.of(record));
}

/// Says why a run did not finish. The best source is its own record, then its error file, then its
/// exit status.
std::string cause(const Json& record, const TimedExit& exit, const fs::path& error_file) {
  if (keys::status.of(record) == RunStatus::error)
    return keys::message.value_or(record, "an error");
  if (exit.timed_out) return "stopped at its timeout, after " + format_duration(exit.wall_s);
  if (keys::status.of(record) != RunStatus::interrupted && fs::exists(error_file)) {
    if (const auto fault = parse_error_file(read_file(error_file))) return *fault;
  }
  const bool was_killed = exit.code() == 128 + SIGKILL;
  return fmt::format("it ended with {}{}", exit.text(),
                     was_killed ? ", as when a process is killed for lack of memory" : "");
}

/// The file that says which job, and which boot of which machine, has started an attempt.
constexpr const char* runner_note = "runner";

/// The kernel's boot id, which differs between machines and changes at each restart.
std::string boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

/// Makes a run an error if its launcher has not started the point's ranks and nodes. Processes that
/// cannot find each other would otherwise each pass as a single rank.
void require_layout(Json& record, const Point& point, const Site& site, bool in_job) {
  // The hosts that a site names without a scheduler may be several names of one machine.
  const bool has_real_nodes = site.submits() || (in_job && site.hosts.empty());
  const Json layout = record.value("decomposition", Json::object());
  const int ranks = layout.value("ranks", point.ranks);
  const int nodes = has_real_nodes ? layout.value("nodes", point.nodes) : point.nodes;
  if (ranks == point.ranks && nodes == point.nodes) return;
  keys::status.set(record, RunStatus::error);
  keys::message.set(
      record, fmt::format("it ran as {} on {}, and not as {} on {}: check that the launcher fits "
                          "Assay's MPI and the scheduler",
                          counted(ranks, "rank"), counted(nodes, "node"),
                          counted(point.ranks, "rank"), counted(point.nodes, "node")));
}

void add_lost_nodes(Json& record, const Words& nodes) {
  if (!record.contains("machine")) return;
  for (const std::string& node : nodes) {
    record["machine"]["troubles"].push_back({{"host", node}, {"state", "down"}});
  }
}

/// Removes a work folder. A failure is ignored, as the next attempt tries again.
void remove_quietly(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

}  // namespace

std::string tail_of(const fs::path& log) {
  constexpr std::streamoff max_bytes = 4000;
  std::ifstream file(log, std::ios::binary | std::ios::ate);
  const std::streamoff start = std::max<std::streamoff>(0, file.tellg() - max_bytes);
  file.seekg(start);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const std::size_t line_end = text.find('\n');
  return start > 0 && line_end < text.size() - 1 ? text.substr(line_end + 1) : text;
}

bool Attempts::store_finished_record() const {
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(context_.folder.work(run_), absent)) {
    if (file.extension() != result_files::ended) continue;
    Json record = handed_over(file);
    if (is_finished(record)) require_layout(record, *run_.point, study_.site, job_.has_value());
    if (is_finished(record)) {
      store(record);
      return true;
    }
  }
  return false;
}

void Attempts::store_lost_run(const std::string& message, const Json& job,
                              const Words& lost_nodes) const {
  Json record;
  std::error_code absent;
  for (const fs::path& file :
       fs::recursive_directory_iterator(context_.folder.work(run_), absent)) {
    if (file.extension() != result_files::begun) continue;
    record = handed_over(fs::path(file).replace_extension(result_files::ended));
    if (record.is_null()) record = handed_over(file);
  }
  if (record.is_null()) return;
  const std::string own =
      keys::status.of(record) == RunStatus::error ? keys::message.value_or(record, "") : "";
  keys::message.set(record, own.empty() ? message : own + "; " + message);
  if (job.is_string() && !job.get<std::string>().empty()) keys::job_id.set(record, job);
  keys::status.set(record, RunStatus::error);
  record["score"] = nullptr;
  add_lost_nodes(record, lost_nodes);
  store(record);
}

void Attempts::recover() const {
  if (store_finished_record()) return;
  const fs::path work = context_.folder.work(run_);
  // A runner that is asked to stop removes its work folder. So this note survives only if a node
  // died or a job was killed, and those two cases look the same.
  const Json runner = handed_over(work / runner_note);
  if (!runner.is_null() && (!runner["job"].is_null() || runner["boot"] != boot_id())) {
    store_lost_run("its runner vanished without a word, as when a node dies or a job is killed",
                   runner["job"], {});
  }
  remove_quietly(work);
}

Words Attempts::lost_nodes() const {
  return job_ ? job_->lost_nodes(study_.site, context_.supervisor) : Words();
}

std::string Attempts::loss_of(const Words& nodes) const {
  return fmt::format("{} lost {}", job_ ? job_->scheduler->title : "", fmt::join(nodes, ", "));
}

Json Attempts::job_json() const { return job_ ? Json(job_->id) : Json(); }

void Attempts::cancel_ranks() const {
  const Words command = cancel_launch(study_.site, *run_.point, job_.has_value());
  if (!command.empty()) context_.supervisor.capture(in_environment(study_.site, {}, command));
}

/// A scheduler sends the same signal to a job that has lost a node and to a job that is cancelled,
/// so this asks the scheduler whether a node is down.
void Attempts::handle_stop() const {
  if (store_finished_record()) return;
  // The scheduler may kill this process while it waits for an answer. Without the note, the run
  // then counts as not started.
  const fs::path work = context_.folder.work(run_);
  remove_quietly(work / runner_note);
  Words lost;
  try {
    lost = lost_nodes();
  } catch (const Stopped&) {
    // A signal to the whole job arrives twice, because the guard process passes its own on.
    lost = lost_nodes();
  }
  if (!lost.empty()) store_lost_run(loss_of(lost), job_json(), lost);
  remove_quietly(work);
  // A batch job takes its ranks with it.
  if (!study_.site.submits()) cancel_ranks();
}

void Attempts::warm_up() const {
  const fs::path folder = context_.folder.work(run_) / "warmup";
  try {
    launch(folder / unique_token(), context_.folder.logs() / (run_.name() + "_warmup.log"));
  } catch (const Stopped&) {
    handle_stop();
    throw;
  }
  remove_quietly(folder);
}

void Attempts::make() const {
  const Folder& folder = context_.folder;
  const Point& point = *run_.point;
  const fs::path log = folder.logs() / fmt::format("{}_attempt{}.log", run_.name(),
                                                   folder.history(run_).next_attempt());
  // Each attempt has its own result files, because a rank that outlived an earlier runner may still
  // write to the old ones.
  const std::string path = folder.work(run_) / unique_token();
  const std::time_t start = std::time(nullptr);
  TimedExit exit;
  Json record;
  try {
    const auto files = [&] {
      return context_.program_files.find(study_.site, point, study_.site.submits());
    };
    const auto files_before = point.is_external() ? files() : std::vector<ProgramFile>();
    exit = launch(path, log);
    record = point.is_external()
                 ? ProgramRun(point, path, log, context_).record(initial_record(start), exit)
                 : handed_over(path + result_files::ended);
    if (point.is_external() && is_finished(record)) {
      context_.program_files.describe(record, point.program, files_before, files());
    }
    if (!point.is_external() && is_finished(record)) {
      require_layout(record, point, study_.site, job_.has_value());
    }
    // A signal to the whole job may reach the ranks before the runner. The runner waits for it, so
    // that a cancelled run is not recorded as an error.
    if (!is_finished(record) && !exit.timed_out) {
      context_.supervisor.pause(job_ ? 3 : 0.25);
      if (job_ && job_->is_out_of_time(study_.site, context_.supervisor)) throw Stopped(SIGTERM);
    }
  } catch (const Stopped&) {
    handle_stop();
    throw;
  }

  if (!is_finished(record)) {
    if (fs::exists(path + result_files::unsaved)) {
      const std::string cause = read_file(path + result_files::unsaved);
      throw EnvironmentError(fmt::format(
          "the study stops, as a record cannot be saved: {}. The run is still waiting: make room, "
          "and run the study again",
          cause.empty() ? "the disk is full" : cause));
    }
    if (point.is_optional && fs::exists(path + result_files::unavailable)) {
      replace_file(folder.skipped(run_), read_file(path + result_files::unavailable));
      remove_quietly(folder.work(run_));
      return;
    }
    if (record.is_null()) record = handed_over(path + result_files::begun);
    // A run that failed in its start-up knows only why and where, and the plan supplies the rest.
    if (!point.is_external() && !record.contains("decomposition")) {
      const Json start_up = std::exchange(record, initial_record(start));
      if (!start_up.is_null()) record.update(start_up, true);
    }
    if (record.is_null()) record = initial_record(start);
    record["run"].update(
        {{"message", cause(record, exit, path + result_files::error)},
         {"wall_time_s", exit.wall_s},
         {"log_tail",
          (point.is_external() ? tail_of(ProgramRun(point, path, log, context_).output()) : "") +
              tail_of(log)}});
    keys::status.set(record, exit.timed_out && keys::status.of(record) != RunStatus::error
                                 ? RunStatus::timeout
                                 : RunStatus::error);
    record["score"] = nullptr;
    if (const Words lost = lost_nodes(); !lost.empty()) {
      keys::message.set(record, keys::message.of(record) + "; " + loss_of(lost));
      add_lost_nodes(record, lost);
    }
  } else if (keys::status.of(record) == RunStatus::passed && exit.code() != 0) {
    keys::warnings.append(record, "after it had passed, the run ended with " + exit.text());
  }
  if (job_ && !job_->id.empty()) keys::job_id.set(record, job_->id);
  store(record);
}

void Attempts::store_refusal(const std::string& message) const {
  Json record = initial_record(std::time(nullptr));
  record["run"].update({{"message", message}, {"wall_time_s", 0}});
  keys::status.set(record, RunStatus::error);
  store(record);
}

TimedExit Attempts::launch(const fs::path& path, const fs::path& log) const {
  require_writable_folder(path.parent_path());
  replace_file(context_.folder.work(run_) / runner_note,
               serialize({{"job", job_json()}, {"boot", boot_id()}}));
  const Site& site = study_.site;
  const Point& point = *run_.point;
  remove_quietly(log);
  const auto start = [&](const Words& command, const fs::path& output) {
    const Words words =
        in_environment(site, point, launched(site, point, job_.has_value(), command));
    const TimedExit exit = context_.supervisor.run(words, output, log, point.timeout_s);
    if (exit.timed_out) cancel_ranks();
    return exit;
  };
  if (!point.is_external()) {
    Words command = program_command(site, point, context_.program, context_.folder.root());
    command.push_back(result_files::flag + path.string());
    return start(command, log);
  }
  const ProgramRun program(point, path, log, context_);
  const Words command = program.prepare();
  write_new_file(path.string() + result_files::begun,
                 serialize(initial_record(std::time(nullptr))));
  return start(command, program.output());
}

Json Attempts::initial_record(std::time_t start) const {
  const Point& point = *run_.point;
  Json record = new_record(point.benchmark, RunStatus::unverified,
                           {{"id", unique_token()},
                            {"start_time", format_time(static_cast<double>(start))},
                            {"command", run_command(study_.site, point, job_.has_value(),
                                                    context_.program, context_.folder.root())},
                            {"tags", point.tags}},
                           context_.build);
  if (point.is_external()) {
    record.erase("implementation");
    record["run"].update({{"command", point.program.words},
                          {"source", {{"file", point.program.name}, {"line", 1}}}});
  }
  record.update(Json(point.estimate.plan), true);
  for (const char* key : {"backend", "transport"}) {
    if (record.contains("parameters") && !point.is_external())
      record["implementation"][key] = record["parameters"][key];
  }
  return record;
}

void Attempts::store(Json record) const {
  const Folder& folder = context_.folder;
  const Point& point = *run_.point;
  const History history = folder.history(run_);
  record["run"].update({{"study", study_.name},
                        {"experiment", point.experiment},
                        {"point", point.identity.id},
                        {"trial", run_.trial},
                        {"attempt", history.next_attempt()}});
  if (const Words hosts = planned_hosts(study_.site, point); !hosts.empty()) {
    keys::planned_hosts.set(record, hosts);
  }
  stamp_record(record, study_, point);
  if (!point.scaling.empty()) keys::scaling.set(record, point.scaling);
  const fs::path path =
      folder.record(run_, is_finished(record) ? 0 : history.failed_attempts + 1, history.reruns);
  if (!write_new_file(path, serialize(record))) {
    // The file in the way is a damaged record, or another runner's on a file system where locks do
    // not work.
    const fs::path aside = fmt::format("{}.{}.replaced", path.string(), unique_token());
    fs::rename(path, aside);
    context_.warn(fmt::format("a record was in the way, and is now '{}'", aside.string()));
    write_new_file(path, serialize(record));
  }
  remove_quietly(folder.work(run_));
}

}  // namespace assay::study
