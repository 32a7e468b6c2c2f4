#include "results/tables/report_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "results/dataset/files.hpp"
#include "results/statistics/comparisons.hpp"
#include "results/statistics/work.hpp"
#include "results/tables/distinguishing.hpp"
#include "results/tables/figure_data.hpp"
#include "results/tables/latex.hpp"
#include "results/tables/made_up.hpp"
#include "results/tables/names.hpp"
#include "results/tables/page_data.hpp"
#include "results/tables/subtables.hpp"

namespace assay::dataset {
namespace {

/// The non-empty results of `text_of` for those `names` that the settings have, joined.
template <class TextOf>
std::string joined_settings(const Fields& settings, const Names& names, const char* separator,
                            TextOf text_of) {
  Names texts;
  for (const std::string& name : names) {
    if (settings.contains(name)) texts.push_back(text_of(name, settings.at(name)));
  }
  std::erase(texts, "");
  return fmt::format("{}", fmt::join(texts, separator));
}

/// Empty if the settings have none of the names.
std::string slug_of_settings(const Fields& settings, const Names& names) {
  const std::string text = joined_settings(
      settings, names, " ", [](const std::string&, const Json& v) { return exact_text(v); });
  return text.empty() ? "" : file_slug(text);
}

/// Settings that are no columns, and that only the label of a scaling curve shows.
Fields curve_settings(const Fields& settings) {
  Fields fields = {
      {"from", joined_settings(settings, {"ranks", "threads", "local", "n"}, ", ", label_phrase)}};
  if (const double ranks = number_of(settings, "ranks"); ranks > 0) {
    fields["ranks_per_node"] =
        static_cast<std::int64_t>(ranks / std::fmax(number_of(settings, "nodes"), 1));
  }
  return fields;
}

/// The run with the median score, or the slower of the two middle runs. Null if no run counts.
const RecordedRun* typical_run(const Configuration& c) {
  std::vector<const RecordedRun*> runs = c.runs;
  std::erase_if(runs, [](const RecordedRun* run) { return !run->counts(); });
  std::ranges::stable_sort(runs, {},
                           [](const RecordedRun* run) { return number_of(run->results, "score"); });
  return runs.empty() ? nullptr : runs[(runs.size() - 1) / 2];
}

std::string source_slug(const Configuration* c) {
  if (c->settings.contains("study")) return file_slug(exact_text(c->settings.at("study")));
  return is_imported(*c) ? imported_slug : no_study_slug;
}

/// Builds the parts of the document that are about configurations and pools.
class ReportGroups {
 public:
  explicit ReportGroups(const Dataset& dataset)
      : configurations_(configurations_of(dataset)),
        all_(pointers_to(configurations_)),
        chooser_(configurations_, dataset.baseline_program) {
    for (const Configuration& c : configurations_) add_details(c);
  }

  /// Each scope is a set of configurations to be drawn. This adds the pools that they need.
  Json scopes() {
    std::vector<Group> groups = grouped(all_, source_slug);
    std::ranges::stable_sort(groups, {}, [](const Group& group) {
      return std::pair(is_imported(*group.front()), !group.front()->settings.contains("study"));
    });
    Json sources = Json::array();
    for (const Group& group : groups) {
      Json experiments = Json::array();
      for (const Group& experiment : grouped_by(group, {"experiment"})) {
        const Fields& settings = experiment.front()->settings;
        Names slugs = {source_slug(group.front())};
        if (settings.contains("experiment")) {
          slugs.push_back(file_slug(exact_text(settings.at("experiment"))));
        }
        experiments.push_back(scope(experiment, slugs, chooser_.for_experiment(experiment)));
      }
      sources.push_back(
          scope(group, {source_slug(group.front())},
                experiments.size() > 1 ? chooser_.across_experiments(group) : ScopeCharts()));
      sources.back()["experiments"] = std::move(experiments);
    }
    const Group imports = imports_and_matching_experiments(all_);
    return {{"sources", sources},
            {"all", scope(all_, {all_runs_slug},
                          sources.size() > 1 ? chooser_.across_experiments(all_) : ScopeCharts())},
            {"imports", scope(imports, {all_runs_slug}, chooser_.beside_imports(imports))}};
  }

  const Json& details() const { return details_; }
  const std::vector<Fields>& pools() const { return pools_; }

 private:
  void add_details(const Configuration& c) {
    described_.insert(c.id);
    Json medians = Json::object();
    for (const std::string& column :
         Names{c.metric.name, "score", "gflop_per_j", "moved_gbyte_per_s", "share_of_triad"}) {
      const std::vector<double> trials = trials_of(c, column);
      if (!trials.empty()) medians[column] = median(trials);
    }
    Names runs;
    Names counted_runs;
    for (const RecordedRun* run : c.runs) {
      runs.push_back((*run)["id"]);
      if (run->counts()) counted_runs.push_back((*run)["id"]);
    }
    const RecordedRun* const typical = typical_run(c);
    const auto problem = problems_.try_emplace(problem_of(c.settings), problems_.size()).first;
    details_.push_back(
        {{"configuration", c.id},
         {"is_external", c.is_external()},
         {"is_imported", is_imported(c)},
         {"is_made_up", std::ranges::any_of(c.runs,
                                            [](const RecordedRun* run) {
                                              return is_made_up(run->settings) ||
                                                     is_made_up(run->results);
                                            })},
         {"communication_share", communication_share_json(c)},
         {"problem", problem->second},
         {"runs", runs},
         {"counted_runs", counted_runs},
         {"typical_run", typical != nullptr ? (*typical)["id"] : Json()},
         {"medians", medians},
         {"curve_settings", curve_settings(c.settings)},
         {"backend_slug", slug_of_settings(c.settings, {"backend"})},
         {"hardware_slug", slug_of_settings(c.settings, {"backend", "gpu", "cpu"})}});
  }

  void add_pool(const Configuration& pool) {
    if (described_.contains(pool.id)) return;
    add_details(pool);
    pools_.push_back(summary_row(pool));
  }

  Json scope(const Group& members, const Names& slugs, const ScopeCharts& charts) {
    for (const Chart& chart : charts.charts) {
      for (const Group& group : chart.groups) {
        for (const Configuration* c : group) add_pool(*c);
      }
      for (const std::vector<Contrast>& line : chart.contrasts) {
        for (const Contrast& pair : line) {
          add_pool(*pair.baseline);
          add_pool(*pair.other);
        }
      }
    }
    Json json = scope_charts_json(charts);
    json.update({{"slugs", slugs}, {"configurations", id_list(members)}});
    return json;
  }

  std::vector<Configuration> configurations_;
  Group all_;
  ChartChooser chooser_;
  std::set<std::string> described_;
  std::map<Fields, std::size_t> problems_;
  Json details_ = Json::array();
  std::vector<Fields> pools_;
};

/// A list of [setting, value, phrase], for every value that a label or the page may show.
Json phrases_json(const Table& summary) {
  std::map<std::string, std::set<Json>> values;
  const auto add = [&](const Fields& fields) {
    for (const auto& [name, value] : fields) values[name].insert(value);
  };
  for (const Fields& row : summary.rows) {
    add(only(row, summary.settings));
    add(curve_settings(row));
    if (row.contains("resource")) add({{row.at("resource"), row.at("resources")}});
  }
  Json phrases = Json::array();
  for (const auto& [name, set] : values) {
    for (const Json& value : set) {
      phrases.push_back(Json::array({name, value, label_phrase(name, value)}));
    }
  }
  return phrases;
}

/// The names, and the lists by which a figure's labels choose among the settings.
Json naming_json(const Table& summary) {
  Json backends = Json::object();
  for (const Fields& row : summary.rows) {
    if (!row.contains("backend")) continue;
    const BackendNaming naming = naming_of_backend(row.at("backend"));
    backends[exact_text(row.at("backend"))] = {{"name", naming.name},
                                               {"is_portable", naming.is_portable}};
  }
  std::set<Json> external_programs;
  for (const Fields& row : summary.rows) {
    if (row.contains("program") &&
        Configuration{.settings = only(row, {"program"})}.is_external()) {
      external_programs.insert(row.at("program"));
    }
  }
  Json headings = Json::object();
  for (const std::string& column : summary.value_columns) headings[column] = column_heading(column);
  Names droppable = droppable_settings();
  droppable.insert(droppable.begin(), "from");
  return {{"phrases", phrases_json(summary)},
          {"backends", backends},
          {"headings", headings},
          {"droppable", droppable},
          {"left_to_captions", settings_left_to_captions()},
          {"scale_settings", Names{"nodes", "ranks", "gpus", "ranks_per_node"}},
          {"always_shown", always_shown_settings()},
          {"implied_by_program", settings_implied_by_program()},
          {"external_programs", external_programs},
          // With one rank per GPU, a label says "4 GPUs" and not "4 ranks, 4 GPUs".
          {"omitted_if_equal", std::vector<Names>{Names{"ranks", "gpus"}}},
          // The label of a figure's only row has the first known setting of each of these lists.
          {"single_row", std::vector<Names>{{"backend"},
                                            {"smoother"},
                                            {"precision"},
                                            {"ranks"},
                                            {"threads"},
                                            Names{"local", "global"},
                                            {"n"},
                                            {"parameter_emulation_bits"}}},
          {"captioned", Names{"backend", "kernels", "smoother", "precision", "matrix", "nodes",
                              "ranks", "threads", "shortcuts", "local", "global", "n", "nb",
                              "tolerance", "unverified", "parameter_emulation_bits"}}};
}

Json summary_tables_json(const Table& summary) {
  Json tables = Json::array();
  for (const Subtable& subtable : subtables_of(summary)) {
    Names ids;
    for (const Fields* row : subtable.rows) ids.push_back(row->at("configuration"));
    tables.push_back({{"configurations", ids}, {"settings", subtable.distinguishing}});
  }
  const std::vector<LatexTable> latex = latex_tables(summary);
  for (std::size_t i = 0; i < latex.size(); ++i) {
    tables[i]["file"] = latex[i].name + ".tex";
    tables[i]["latex"] = latex[i].text;
  }
  return tables;
}

}  // namespace

Json table_json(const Table& table) { return {{"columns", table.columns}, {"rows", table.rows}}; }

Json report_data(Dataset dataset, const Names& notes) {
  Json data = {{"settings", dataset.settings},
               {"load_errors", Json::array()},
               {"unfinished", Json::array()}};
  for (const LoadError& error : dataset.load_errors)
    data["load_errors"].push_back(left_out_message(error));
  for (const auto& marker : dataset.in_progress_markers)
    data["unfinished"].push_back(describe_marker(marker));

  Table summary = summary_table(dataset);
  summary.notes = notes;
  data["warnings"] = warnings_about(summary);
  data["summary"] = table_json(summary);
  data["scaling"] = table_json(scaling_table(dataset));
  data["tables"] = summary_tables_json(summary);
  data["page"] = page_data(dataset);
  Json style_numbers = style_numbers_json(dataset);
  {
    // The groups point into the dataset, which run_table() consumes.
    ReportGroups groups(dataset);
    data["scopes"] = groups.scopes();
    data["pools"] = groups.pools();
    data["details"] = groups.details();
  }
  const Table runs = run_table(std::move(dataset));
  data["runs"] = table_json(runs);
  data["naming"] = naming_json(summary);
  data["naming"]["style_numbers"] = std::move(style_numbers);
  return data;
}

}  // namespace assay::dataset
