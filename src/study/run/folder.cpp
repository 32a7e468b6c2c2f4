#include "study/run/folder.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "record/keys.hpp"
#include "record/record.hpp"
#include "record/upgrades.hpp"
#include "record/validator.hpp"

namespace assay::study {
namespace {

namespace fs = std::filesystem;

std::string outcome_of(dataset::Node record) {
  const Json score = record[keys::score.path()].value();
  const dataset::Node message = record[keys::message.path()];
  if (!score.is_number()) return message.is_null() ? "a check failed" : message.text();
  return fmt::format("{:.{}f} {}", score.get<double>(), score < 100 ? 2 : 0,
                     record[keys::score_unit.path()].text());
}

/// Makes a record the last attempt of the history. Returns false if the file is absent, or is
/// damaged so that a dataset would leave it out.
bool read_into(History& history, const fs::path& file, const Folder::Observer& observer) {
  if (!fs::exists(file)) return false;
  try {
    const dataset::Document record(read_file(file));
    const dataset::RecordedRun run = dataset::read_run(record.root());
    // Nobody has timed another program's run that was lost with its job.
    const double wall_s = run["wall_time_s"].is_null() ? 0 : run["wall_time_s"].get<double>();
    history.status = run["status"].get<RunStatus>();
    history.outcome = outcome_of(record.root());
    history.score = run.counts() ? run["score"].get<double>() : 0;
    history.wall_s = wall_s;
    history.record = file;
    history.id = run["id"];
    if (observer) observer(file, run, record.root());
  } catch (const Json::exception&) {
    return false;
  } catch (const InputError&) {
    return false;
  }
  history.exclusion = dataset::read_exclusion(file, history.id);
  if (history.exclusion) history.score = 0;
  return true;
}

}  // namespace

Manifest read_manifest(const fs::path& file) {
  try {
    auto json = nlohmann::json::parse(read_file(file));
    if (const int version = json.at("version"); version > folder_version) {
      throw InputError(fmt::format("'{}' is of version {}, and needs a newer release of Assay",
                                   file.string(), version));
    }
    upgrade_manifest(json);
    return {json.at("study"), json.at("runs")};
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("'{}' is damaged ({}): remove it, and run the study again",
                                 file.string(), syntax_error_text(error)));
  }
}

void write_manifest(const fs::path& file, const Manifest& manifest) {
  const nlohmann::json json = {
      {"version", folder_version}, {"study", manifest.study}, {"runs", manifest.runs}};
  replace_file(file, serialize(json));
}

Folder::Folder(const fs::path& root, Observer observer)
    : root_(fs::weakly_canonical(fs::absolute(root))), observer_(std::move(observer)) {}

fs::path Folder::record(const Trial& run, int fault, int reruns) const {
  return root_ / (run.name() + (reruns > 0 ? fmt::format("_rerun{}", reruns) : "") +
                  (fault > 0 ? fmt::format("_fault{}", fault) : "") + ".json");
}

std::string Folder::point_name_of(const fs::path& record) {
  const std::string name = record.filename();
  const std::size_t trial = name.rfind("_trial");
  return record.extension() == ".json" && trial != name.npos ? name.substr(0, trial) : "";
}

Study Folder::study() const {
  if (!fs::exists(manifest())) throw InputError(fmt::format("'{}' holds no study", root_.string()));
  return read_manifest(manifest()).study;
}

void Folder::require_own(const Study& study) const {
  if (!fs::exists(manifest())) return;
  const std::string owner = read_manifest(manifest()).study.name;
  if (owner == study.name) return;
  throw InputError(fmt::format("'{}' holds the study '{}', not '{}': choose another --output",
                               root_.string(), owner, study.name));
}

void Folder::create() const {
  for (const fs::path& folder : {root_, logs(), jobs()}) require_writable_folder(folder);
}

History Folder::history(const Trial& run) const {
  History history;
  while (true) {
    while (read_into(history, record(run, history.failed_attempts + 1, history.reruns), observer_))
      ++history.failed_attempts;
    const bool is_finished = read_into(history, record(run, 0, history.reruns), observer_);
    if (!history.exclusion || !history.exclusion->rerun) {
      history.is_done = is_finished || history.failed_attempts > run.point->retries;
      if (!history.is_done && run.point->is_optional && fs::exists(skipped(run))) {
        history.skipped = history.outcome = read_file(skipped(run));
        history.is_done = true;
      }
      return history;
    }
    history = {.reruns = history.reruns + 1,
               .earlier_attempts = history.next_attempt() - (is_finished ? 0 : 1),
               .earlier_wrong_answer = history.status == RunStatus::failed
                                           ? history.record
                                           : history.earlier_wrong_answer};
  }
}

}  // namespace assay::study
