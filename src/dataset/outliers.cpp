#include "dataset/outliers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "backend/backend.hpp"
#include "base/statistics.hpp"

namespace assay::dataset {
namespace {

/// Each part's rates.
using Peers = std::map<std::string, std::vector<double>>;

/// Nodes under test are often run and tagged one by one, and one with other software or cores is a
/// suspect.
Fields work_of(const RecordedRun& run, const PartRate& part) {
  Fields work = without(without(run.settings, label_columns()),
                        {"version", "commit", "compiler", "libraries", "cores"});
  std::erase_if(work, [](const auto& field) { return field.first.starts_with(tag_prefix); });
  if (!part.model.empty()) {
    // A burn's devices work alone.
    work = without(work, {"cpu", "gpu", "gpus", "nodes", "ranks"});
    work[names_gpus(exact_text(run["backend"])) ? "gpu" : "cpu"] = part.model;
  }
  return work;
}

void judge(const Peers& peers, const std::string& work, const std::string& unit, double tolerance,
           Verdicts& verdicts) {
  std::vector<double> medians;
  for (const auto& [part, rates] : peers) medians.push_back(median(rates));
  std::ranges::sort(medians);
  // The upper median, which of two is the faster.
  const double usual = medians[medians.size() / 2];
  for (const auto& [part, rates] : peers) {
    const std::string subject = fmt::format("{} ({})", part, work);
    const double rate = median(rates);
    verdicts.push_back({"outliers", subject, passed_if(rate >= (1 - tolerance) * usual),
                        fmt::format("{} {} is {:.1f}% of {}, the median of {}", rounded_text(rate),
                                    unit, 100 * rate / usual, rounded_text(usual), peers.size())});
  }
}

}  // namespace

Verdicts outlier_verdicts(const Dataset& dataset, double tolerance) {
  std::map<Json, std::map<Fields, Peers>> benchmarks;
  for (const RecordedRun& run : dataset.runs) {
    for (const PartRate& part : run.parts) {
      benchmarks[run["benchmark"]][work_of(run, part)][part.part].push_back(part.rate);
    }
  }
  Verdicts verdicts;
  std::map<std::string, std::set<std::string>> benchmarks_alone;
  for (const auto& [benchmark, groups] : benchmarks) {
    std::vector<const Fields*> works;
    for (const auto& [work, peers] : groups) works.push_back(&work);
    const Names telling = varying(works, dataset.settings);
    for (const auto& [work, peers] : groups) {
      if (peers.size() == 1) {
        benchmarks_alone[peers.begin()->first].insert(exact_text(benchmark));
        continue;
      }
      const std::string detail = describe(work, telling);
      judge(peers, exact_text(benchmark) + (detail.empty() ? "" : ", " + detail),
            exact_text(value_of(work, "unit")), tolerance, verdicts);
    }
  }
  for (const auto& [part, names] : benchmarks_alone) {
    verdicts.push_back({"outliers", part, Verdict::Status::skipped,
                        fmt::format("no peer did the same work in {}", fmt::join(names, ", "))});
  }
  return verdicts;
}

}  // namespace assay::dataset
