#include "dataset/recorded_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "harness/benchmark.hpp"
#include "record/schema.hpp"

namespace assay::dataset {
namespace {

void require_sense(Node record, const RecordedRun& run) {
  for (const char* path : {"schema_version", "benchmark", "status", "run/id"}) {
    if (record[path].is_null()) throw InputError(fmt::format("/{} is missing", path));
  }
  if (const std::string version = record["schema_version"].text(); !version.starts_with("1.")) {
    throw InputError(
        fmt::format("this Assay reads schema version {}, not {}", schema_version, version));
  }
  static const std::map<std::string, Json> choices = {
      {"benchmark", benchmark_names()},
      {"status", Json::parse(run_schema_text())["properties"]["status"]["enum"]}};
  for (const auto& [key, known] : choices) {
    if (std::find(known.begin(), known.end(), run[key]) != known.end()) continue;
    throw InputError(
        fmt::format("/{} is '{}', not one of {}", key, exact_text(run[key]), known.dump()));
  }
  if (!run.has_passed()) return;
  if (!(number_of(run.results, "score") > 0)) throw InputError("it passed, but has no score");
  for (const auto& [name, check] : record["validation/checks"].members()) {
    if (check["status"].text() == "failed") {
      throw InputError(fmt::format("it passed, but its check '{}' failed", name));
    }
  }
}

/// A burn has a rate for each device, and STREAM one for each rank. Other scores are of the whole.
std::vector<PartRate> part_rates(Node record, const RecordedRun& run) {
  std::vector<PartRate> parts;
  const auto add = [&](const std::string& host, const std::string& gpu, const std::string& model,
                       const Json& rate) {
    if (host.empty() || !rate.is_number()) return;
    parts.push_back({gpu.empty() ? host : host + " " + gpu, model, rate});
  };
  for (const Node device : record["devices"].items()) {
    add(device["host"].text(), device["uuid"].text(), device["name"].text(),
        device["gflop_per_s"].value());
  }
  std::map<std::string, std::string> gpu_of_rank;
  for (const Node rank : record["machine/ranks"].items()) {
    gpu_of_rank[rank["rank"].text()] = rank["gpu"].text();
  }
  for (const Node rank : record["ranks"].items()) {
    add(rank["host"].text(), gpu_of_rank[rank["rank"].text()], "",
        rank["gbyte_per_s"][record["score/kernel"].text()].value());
  }
  if (parts.empty()) {
    add(exact_text(run["hosts"]), run["gpus"] == 1 ? exact_text(run["gpu_uuids"]) : "", "",
        run["score"]);
  }
  return parts;
}

}  // namespace

const Json& RecordedRun::operator[](std::string_view column) const {
  const Json& setting = value_of(settings, column);
  return setting.is_null() ? value_of(results, column) : setting;
}

bool RecordedRun::counts() const {
  return has_passed() || ((*this)["status"] == "unverified" && number_of(results, "score") > 0);
}

bool RecordedRun::has_finished() const {
  const Json& status = (*this)["status"];
  return status == "passed" || status == "failed" || status == "unverified";
}

RecordedRun read_run(Node record) {
  RecordedRun run{settings_of(record), results_of(record)};
  require_sense(record, run);
  // Libraries enter the record as they are loaded.
  if (!run.has_finished()) run.settings.erase("libraries");
  for (const Node host : record["machine/hosts"].items()) run.hosts.push_back(host["name"].text());
  if (run.has_passed()) run.parts = part_rates(record, run);
  return run;
}

}  // namespace assay::dataset
