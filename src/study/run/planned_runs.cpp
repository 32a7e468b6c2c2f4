#include "study/run/planned_runs.hpp"

#include <fmt/format.h>

#include "base/hostlist.hpp"
#include "base/units.hpp"
#include "study/run/launch.hpp"
#include "study/run/progress.hpp"
#include "study/run/retest.hpp"

namespace assay::study {

void PlannedRuns::add(const std::filesystem::path& root) {
  const Folder folder(root);
  if (!std::filesystem::exists(folder.manifest())) return;
  const auto fail = [&](const std::string& what, const std::string& message,
                        const Plan& plan) -> check::Verdict& {
    return undone
        .emplace_back(plan,
                      check::Verdict{"study", dataset::valid_text(root.string()) + what,
                                     check::Verdict::Status::failed, dataset::valid_text(message)})
        .second;
  };
  const auto plan_of = [](const Point& point) {
    return Plan{point.identity.id, retest_number_of(point)};
  };
  try {
    const Study study = read_manifest(folder.manifest()).study;
    groups.insert(study.site.groups.begin(), study.site.groups.end());
    for (const Point& point : study.points) {
      std::ranges::move(expand_hosts({point.host}), std::back_inserter(hosts));
      plans.insert(plan_of(point));
    }
    const Progress progress(folder, interleave(study.points));
    const std::vector<Trial> waiting = progress.missing();
    for (const Trial& run : progress.runs()) {
      const History& history = progress.history(run);
      if (history.skipped) {
        fail(fmt::format(" ({})", run.point->title()), *history.skipped, plan_of(*run.point))
            .status = check::Verdict::Status::skipped;
      }
      if (history.is_done && !history.exclusion) continue;
      check::Verdict& verdict = fail(
          fmt::format(" ({}, trial {})", run.point->title(), run.trial),
          history.exclusion
              ? fmt::format("it is excluded ({}), and 'assay study rerun' has not made it again",
                            history.exclusion->reason)
              : fmt::format("it is waiting, with {} of {} done",
                            progress.runs().size() - waiting.size(),
                            counted(std::ssize(progress.runs()), "run")),
          plan_of(*run.point));
      for (const std::string& host : planned_hosts(study.site, *run.point))
        verdict.places.push_back({host});
      verdict.test = run.point->experiment;
      verdict.detail = history.exclusion ? "a run is excluded" : "a run is still waiting";
      verdict.is_missing = true;
    }
  } catch (const InputError& error) {
    fail("", error.what(), {});
  }
}

check::Verdicts PlannedRuns::missing() const {
  check::Verdicts verdicts;
  for (const auto& [plan, verdict] : undone) {
    const auto later = plans.upper_bound(plan);
    if (later == plans.end() || later->first != plan.first) verdicts.push_back(verdict);
  }
  return verdicts;
}

}  // namespace assay::study
