#include "results/check/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "results/check/blame.hpp"
#include "results/check/drift.hpp"
#include "results/check/evidence.hpp"
#include "results/check/expected.hpp"
#include "results/check/heat.hpp"
#include "results/check/outliers.hpp"
#include "results/check/sensors.hpp"
#include "results/check/steadiness.hpp"
#include "results/check/workloads.hpp"

namespace assay::check {
namespace {

using namespace dataset;

Verdicts link_verdicts(const Fleet& fleet) {
  Verdicts verdicts;
  for (const RecordedRun* run : fleet.runs()) {
    for (const Finding& finding : run->per_device.findings) {
      Verdict& verdict = verdicts.emplace_back(fleet.verdict_on(*run, "links"));
      verdict.subject = (*run)["file"];
      verdict.places = finding.places;
      verdict.message = finding.message;
      verdict.is_about_network = true;
    }
  }
  return verdicts;
}

/// Fails each expected host that no earlier verdict is about. With --since, a host that has only
/// older runs fails too.
Verdicts absence_verdicts(const Fleet& fleet, const Names& expected, const Verdicts& earlier) {
  std::set<std::string> absent(expected.begin(), expected.end());
  for (const RecordedRun& run : fleet.dataset().runs)
    absent.insert(run.hosts.begin(), run.hosts.end());
  for (const Verdict& verdict : earlier) {
    for (const Place& place : verdict.places) absent.erase(place.host);
  }
  Verdicts verdicts;
  for (const std::string& host : absent) {
    verdicts.push_back(
        {.rule = "runs",
         .subject = host,
         .status = Verdict::Status::failed,
         .message = fleet.has_since_date() ? "no run found since the --since date" : "no run found",
         .places = {{host}},
         .is_missing = true});
  }
  return verdicts;
}

/// A run that names no host can give no verdict on one.
Verdicts hostless_verdicts(const Fleet& fleet) {
  const auto count = std::ranges::count_if(
      fleet.runs(), [](const RecordedRun* run) { return run->hosts.empty(); });
  if (count == 0) return {};
  return {{.rule = "evidence",
           .subject = counted(count, "run"),
           .status = Verdict::Status::warning,
           .message = "no host is named, so no node is judged: import a log with --tag host=NAME",
           .is_missing = true}};
}

}  // namespace

Verdicts run_verdicts(const Fleet& fleet) {
  Verdicts verdicts;
  for (const LoadError& error : fleet.dataset().load_errors) {
    verdicts.push_back({"runs", error.file, Verdict::Status::failed, error.message});
  }
  for (const RecordedRun* run : fleet.runs()) {
    Verdict& verdict = verdicts.emplace_back(fleet.verdict_on(*run, "runs"));
    verdict.status = passed_if(run->has_passed());
    verdict.evidence = run->has_passed() ? Evidence::answer : Evidence::none;
    verdict.message = describe(run->results, {"status", "message"});
    if (run->status == RunStatus::unverified) {
      verdict.status = Verdict::Status::skipped;
      verdict.message = "the program gave no verdict on its answer";
    }
    // Unless the user chose the amount, other programs have kept most of the memory from the test.
    if (const double share = number_of(run->results, "tested_share");
        run->has_passed() && share < 0.5 && (*run)["memory"] == "free") {
      verdict.status = Verdict::Status::warning;
      verdict.message =
          fmt::format("only {:.0f}% of the memory was free to be tested", 100 * share);
    }
    if (const Names& checks = run->per_device.failed_checks; !checks.empty()) {
      verdict.detail = fmt::format("the answer failed the check of {}", fmt::join(checks, " and "));
    }
  }
  for (const RecordedRun* run : fleet.excluded()) {
    Verdict& verdict = verdicts.emplace_back(fleet.verdict_on(*run, "runs"));
    verdict.status = Verdict::Status::warning;
    verdict.message = fmt::format("a run with {} is excluded: {}",
                                  describe(run->results, {run->counts() ? "score" : "status"}),
                                  exact_text((*run)["exclusion_reason"]));
    for (Place& place : verdict.places) place.failure.clear();
  }
  return verdicts;
}

void make_strict(Verdict& verdict) {
  if (verdict.status != Verdict::Status::warning || verdict.is_outdated) return;
  verdict.status = Verdict::Status::failed;
  verdict.is_unattributed = hosts_of(verdict.places).size() != 1;
}

Verdicts judge_fleet(const Fleet& fleet, const Limits& limits, const Names& expected,
                     const Verdicts& waiting) {
  Verdicts verdicts = run_verdicts(fleet);
  std::ranges::move(limit_verdicts(fleet, limits), std::back_inserter(verdicts));
  verdicts.insert(verdicts.end(), waiting.begin(), waiting.end());
  std::ranges::move(absence_verdicts(fleet, expected, verdicts), std::back_inserter(verdicts));
  const auto add = [&](Verdicts more) { std::ranges::move(more, std::back_inserter(verdicts)); };
  const Hosts hosts(fleet, limits.compares_groups);
  const std::vector<Comparison> comparisons = comparisons_of(hosts);
  add(outlier_verdicts(hosts, comparisons, limits.outlier_tolerance));
  if (limits.uses_floors) add(floor_verdicts(fleet, comparisons));
  add(steadiness_verdicts(fleet, comparisons, limits.outlier_tolerance));
  add(sensor_verdicts(fleet));
  add(heat_verdicts(hosts));
  add(link_verdicts(fleet));
  add(specification_verdicts(hosts));
  add(drift_verdicts(hosts));
  add(workload_verdicts(hosts));
  assign_blame(fleet, verdicts);
  add(evidence_verdicts(hosts, verdicts));
  add(hostless_verdicts(fleet));
  if (limits.is_strict) std::ranges::for_each(verdicts, make_strict);
  return verdicts;
}

}  // namespace assay::check
