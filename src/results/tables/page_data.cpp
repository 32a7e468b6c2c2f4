#include "results/tables/page_data.hpp"

#include <algorithm>

#include "results/tables/findings/subjects.hpp"
#include "results/tables/findings/topic.hpp"
#include "results/tables/made_up.hpp"

namespace assay::dataset {
namespace {

Json statements_json(const Statements& statements) {
  Json list = Json::array();
  for (const Statement& statement : statements) {
    list.push_back({{"text", statement.text},
                    {"configurations", statement.configurations},
                    {"figures", statement.figures},
                    {"list", statement.list}});
  }
  return list;
}

Json findings_json(const std::vector<Topic>& topics) {
  Json list = Json::array();
  for (const Topic& topic : topics) {
    Json levels = Json::array();
    for (const Statements& level : topic.levels) {
      if (!level.empty()) levels.push_back(statements_json(level));
    }
    if (levels.empty()) continue;
    list.push_back({{"heading", topic.heading},
                    {"is_alarm", topic.is_alarm},
                    {"levels", levels},
                    {"details", statements_json(topic.details)}});
  }
  return list;
}

/// A run as a row of one of the page's lists.
Fields listed_run(const RecordedRun& run, const Subjects& subjects) {
  Fields row = only(run.results, {"id", "status", "score", "message", "hosts", "file", "trial",
                                  "exclusion_reason", "exclusion_time", "rerun"});
  row["run"] = subjects.of(run.settings);
  return row;
}

}  // namespace

Json page_data(const Dataset& dataset) {
  const std::vector<Configuration> configurations = configurations_of(dataset);
  const Group all = pointers_to(configurations);
  const Subjects subjects(all, dataset.settings);
  std::vector<Fields> not_counted;
  std::vector<Fields> excluded;
  std::int64_t made_up = 0;
  for (const RecordedRun& run : dataset.runs) {
    if (!run.counts()) not_counted.push_back(listed_run(run, subjects));
  }
  excluded.reserve(dataset.excluded.size());
  for (const RecordedRun& run : dataset.excluded) excluded.push_back(listed_run(run, subjects));
  for (const RecordedRun& run : dataset.runs) {
    if (is_made_up(run.settings) || is_made_up(run.results)) ++made_up;
  }
  return {
      {"findings", findings_json({fastest_program(all, subjects, dataset.baseline_program),
                                  gpu_against_cpu(all, subjects, dataset.baseline_program),
                                  fastest_variant(all, subjects), tuned_settings(all, subjects),
                                  lost_efficiency(configurations, subjects),
                                  step_changes(all, subjects), failed_runs(dataset, all, subjects),
                                  noisy_trials(all, subjects), excluded_runs(dataset)})},
      {"not_counted", not_counted},
      {"excluded", excluded},
      {"made_up_runs", made_up}};
}

}  // namespace assay::dataset
