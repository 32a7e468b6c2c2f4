#include "study/run/exclusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/strings.hpp"
#include "base/times.hpp"
#include "results/dataset/dataset.hpp"
#include "study/external/builds.hpp"
#include "study/plan/same_program.hpp"
#include "study/run/runner.hpp"

namespace assay::study {
namespace {

/// A run that the user has named, and the file of its record.
struct NamedRun {
  dataset::RecordedRun run;
  std::filesystem::path file;
};

NamedRun find_run(const std::string& name, const Folder& folder) {
  dataset::Dataset data = dataset::load({folder.root()}, {});
  std::ranges::move(data.excluded, std::back_inserter(data.runs));
  std::vector<std::string> ids;
  for (dataset::RecordedRun& run : data.runs) {
    const std::filesystem::path file = run["file"].get<std::string>();
    std::error_code absent;
    if (run["id"] == name || equivalent(file, name, absent) ||
        equivalent(file, folder.root() / name, absent)) {
      return {std::move(run), file};
    }
    ids.push_back(run["id"]);
  }
  const std::string hint = suggestion(name, ids);
  throw InputError(
      fmt::format("'{}' has no run '{}'{}", folder.root().string(), name,
                  hint.empty() ? "; the column 'id' of 'assay export' has the runs' ids" : hint));
}

/// The reason as one line.
std::string checked_reason(const std::string& reason) {
  constexpr std::size_t max_bytes = 1000;
  std::string line(trimmed(dataset::escaped(dataset::valid_text(reason), {})));
  if (line.empty()) throw InputError("--reason must say why the run is excluded");
  if (line.size() > max_bytes)
    throw InputError(fmt::format("--reason takes up to {} bytes", max_bytes));
  return line;
}

/// An earlier reason is kept, and the new one is added to it.
void mark_excluded(const NamedRun& named, const std::string& reason, bool is_rerun,
                   const Context& context) {
  const std::string id = named.run["id"];
  dataset::Exclusion exclusion =
      dataset::read_exclusion(named.file, id)
          .value_or(
              dataset::Exclusion{id, reason, format_time(static_cast<double>(std::time(nullptr)))});
  if (!exclusion.reason.ends_with(reason)) exclusion.reason += "; " + reason;
  exclusion.rerun = exclusion.rerun || is_rerun;
  dataset::write_exclusion(named.file, exclusion);
  context.say(fmt::format("Excluded run {}: {}", id, exclusion.reason));
  if (named.run.status == RunStatus::failed) {
    context.warn(
        "this run gave a wrong answer, so it still fails the study, 'assay check' and a gate");
  }
}

}  // namespace

void exclude_run(const std::string& run, const std::string& reason, const Context& context) {
  const std::string line = checked_reason(reason);
  const NamedRun named = find_run(run, context.folder);
  mark_excluded(named, line, false, context);
  context.say(
      fmt::format("To undo this, remove '{}'", dataset::exclusion_file(named.file).string()));
}

ExitStatus rerun(const std::string& run, const std::string& reason, const Context& context) {
  const Folder& folder = context.folder;
  const std::string line = checked_reason(reason);
  const Study study = folder.study();
  const NamedRun named = find_run(run, folder);
  const auto point = std::ranges::find_if(
      study.points, [&](const Point& one) { return named.run["point"] == one.identity.id; });
  const Json& number = named.run["trial"];
  if (point == study.points.end() || !number.is_number_integer() ||
      number > std::max(point->trials, point->max_trials)) {
    throw InputError(fmt::format(
        "run {} is no trial of the study as it is now, so it can only be excluded", run));
  }
  const Trial trial{&*point, number.get<int>()};
  const History history = folder.history(trial);
  const auto earlier = dataset::read_exclusion(named.file, named.run["id"]);
  // The same command continues a rerun that was interrupted.
  const bool is_waiting = earlier && earlier->rerun && !history.is_done;
  if (named.run["id"] != history.id && !is_waiting) {
    throw InputError(fmt::format("run {} is not the latest run of its trial{}", run,
                                 history.id.empty() ? "" : ", which is " + history.id));
  }
  if (point->is_external()) {
    Study now{.site = study.site, .points = {*point}};
    identify_programs(now, false, context);
    if (!is_same_program(*point, now.points[0], folder)) {
      throw InputError(
          fmt::format("the program '{}' has changed since this run: 'assay study run' runs all its "
                      "points again",
                      point->program.name));
    }
  }
  mark_excluded(named, line, true, context);
  return make_runs(study, {trial}, context);
}

}  // namespace assay::study
