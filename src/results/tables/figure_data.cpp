#include "results/tables/figure_data.hpp"

#include <algorithm>
#include <set>

#include "base/backend_names.hpp"
#include "base/strings.hpp"
#include "results/statistics/sweeps.hpp"
#include "results/statistics/tuning.hpp"
#include "results/tables/names.hpp"

namespace assay::dataset {
namespace {

Json ratio_json(const Ratio& ratio) {
  Fields fields;
  put(fields, "ratio", ratio.value);
  put(fields, "low", ratio.low);
  put(fields, "high", ratio.high);
  return fields;
}

/// The setting whose values label the ticks of an axis. HPCG's size is shown as a grid's shape, if
/// that shape grows along the axis.
std::string tick_setting(const std::string& axis, const Group& points) {
  if (axis != "equations") return axis;
  const std::size_t sizes = grouped_by(points, {axis}).size();
  for (const std::string shape : {"local", "global"}) {
    const auto has_shape = [&](const Configuration* c) { return c->settings.contains(shape); };
    if (std::ranges::all_of(points, has_shape) && grouped_by(points, {shape}).size() == sizes &&
        grouped_by(points, {shape, axis}).size() == sizes) {
      return shape;
    }
  }
  return axis;
}

/// An axis with its title, and a tick for each value. Numbers are sorted as numbers.
Json axis_json(const std::string& axis, const std::vector<Group>& groups) {
  Group points;
  for (const Group& group : groups) points.insert(points.end(), group.begin(), group.end());
  std::ranges::stable_sort(points, {}, [&](const Configuration* c) {
    const double place = place_on(axis, *c);
    return std::pair(std::isnan(place) ? Json() : Json(place), value_of(c->settings, axis));
  });
  if (axis == "grid") {
    std::ranges::stable_sort(points, {}, [](const Configuration* c) {
      const std::string grid = exact_text(c->settings.at("grid"));
      return std::pair(value_of(c->settings, "ranks"), std::strtol(grid.c_str(), nullptr, 10));
    });
  }
  // In a search, the grid determines how a node's cores are divided.
  const bool shows_threads =
      axis == "grid" && is_tuning_search(points.front()->settings) &&
      grouped_by(points, {"threads"}).size() > 1 &&
      grouped_by(points, {"threads", axis}).size() == grouped_by(points, {axis}).size();
  const std::string shown = tick_setting(axis, points);
  Json ticks = Json::array();
  for (const Group& of_value : grouped_by(points, {axis})) {
    const Configuration& c = *of_value.front();
    Fields tick = {
        {"value", value_of(c.settings, axis)},
        {"text",
         tick_text(shown, value_of(c.settings, shown)) +
             (shows_threads ? ", " + label_phrase("threads", value_of(c.settings, "threads"))
                            : "")}};
    put(tick, "place", place_on(axis, c));
    ticks.push_back(tick);
  }
  return {
      {"setting", axis},
      {"title", axis_title(shown, exact_text(points.front()->settings.at("benchmark")))},
      {"slug",
       file_slug(axis.substr(axis.starts_with(parameter_prefix) ? parameter_prefix.size() : 0))},
      {"ticks", ticks}};
}

Json chart_json(const Chart& chart) {
  Json json = {{"kind", chart.kind}, {"is_selection", chart.is_selection}, {"axes", Json::array()}};
  for (const Group& group : chart.groups) {
    json["groups"].push_back(id_list(group));
    json["best"].push_back(best_of(group)->id);
    Json& ratios = json["ratios"].emplace_back(Json::array());
    for (const Configuration* c : group) {
      ratios.push_back(median(c->scores) / median(group.front()->scores));
    }
  }
  for (const std::vector<Contrast>& line : chart.contrasts) {
    Json& points = json["contrasts"].emplace_back();
    for (const Contrast& pair : line) {
      points.push_back(ratio_json(pair.speedup));
      points.back().update({{"cpu", pair.baseline->id}, {"gpu", pair.other->id}});
    }
  }
  if (chart.kind == "scaling") json["scaling"] = chart.axes.front();
  if (chart.kind == "scaling" || !chart.contrasts.empty()) return json;
  for (const std::string& axis : chart.axes) json["axes"].push_back(axis_json(axis, chart.groups));
  return json;
}

Json history_json(const History& history) {
  Json json = {{"configurations", id_list(history.configurations)}, {"steps", Json::array()}};
  for (const HistoryDay& day : history.days) {
    Json runs = Json::array();
    for (const RecordedRun* run : day.runs) runs.push_back((*run)["id"]);
    json["days"].push_back({{"date", day.date},
                            {"runs", runs},
                            {"values", day.values},
                            {"median", median(day.values)},
                            {"level", day.level}});
  }
  for (const StepChange& step : history.steps) {
    json["steps"].push_back(ratio_json(step.ratio));
    json["steps"].back().update({{"date", step.date},
                                 {"before", step.before},
                                 {"after", step.after},
                                 {"changes", step.changes},
                                 {"text", step_clause(history, step)}});
  }
  return json;
}

/// Each program prefers the number that its name hashes to, so that reports of different runs
/// agree. If that number is taken by a program that ran earlier, it gets the next free number.
Json program_numbers(const Dataset& dataset) {
  // The first three colours after Assay's are the easiest to tell apart.
  constexpr std::size_t preferred_numbers = 3;
  std::map<std::string, Json> first_start;
  for (const RecordedRun& run : dataset.runs) {
    Json& start =
        first_start.try_emplace(exact_text(run["program"]), run["start_time"]).first->second;
    start = std::min(start, run["start_time"]);
  }
  std::set<std::pair<Json, std::string>> in_order;
  for (const auto& [program, start] : first_start) in_order.emplace(start, program);
  Json numbers = {{"assay", 0}};
  std::set<std::size_t> taken = {0};
  for (const auto& [start, program] : in_order) {
    if (numbers.contains(program)) continue;
    std::size_t number = taken.size();
    for (std::size_t turn = preferred_numbers; turn-- > 0;) {
      const std::size_t candidate = 1 + (hash_of(program) + turn) % preferred_numbers;
      if (!taken.contains(candidate)) number = candidate;
    }
    taken.insert(number);
    numbers[program] = number;
  }
  return numbers;
}

}  // namespace

Json id_list(const Group& group) {
  Json ids = Json::array();
  for (const Configuration* c : group) ids.push_back(c->id);
  return ids;
}

Json scope_charts_json(const ScopeCharts& scope) {
  Json json = {{"histories", Json::array()},
               {"charts", Json::array()},
               {"detailed", id_list(scope.detailed)}};
  for (const History& history : scope.histories) json["histories"].push_back(history_json(history));
  for (const Chart& chart : scope.charts) json["charts"].push_back(chart_json(chart));
  return json;
}

Json communication_share_json(const Configuration& configuration) {
  std::vector<double> shares;
  std::set<std::string> unreported;
  for (const RecordedRun* run : configuration.runs) {
    const auto seconds = [&](const char* column) { return number_of(run->results, column); };
    double waits = seconds("lu_communication_s");
    Names absent;
    if (std::isnan(waits)) {
      for (const auto& [column, kind] :
           {std::pair{"halo_s", "halo exchange"}, {"all_reduce_s", "all-reduce"}}) {
        if (std::isnan(seconds(column)))
          absent.emplace_back(kind);
        else
          waits = seconds(column) + (std::isnan(waits) ? 0 : waits);
      }
    }
    if (!run->counts() || !std::isfinite(waits / seconds("total_s"))) continue;
    shares.push_back(waits / seconds("total_s"));
    unreported.insert(absent.begin(), absent.end());
  }
  if (shares.empty()) return {};
  return {{"median", median(shares)}, {"trials", shares}, {"unreported", unreported}};
}

Json style_numbers_json(const Dataset& dataset) {
  Json backends = {{"cpu", 0}};
  for (const std::string& suffix : {std::string(), std::string(beside_cpus)}) {
    for (const auto& name : gpu_backend_names())
      backends.emplace(std::string(name) + suffix, backends.size());
  }
  Json smoothers = {{"symgs", 0}, {"jacobi", 1}};
  for (const RecordedRun& run : dataset.runs) {
    if (run["backend"].is_string()) backends.emplace(exact_text(run["backend"]), backends.size());
    if (run["smoother"].is_string())
      smoothers.emplace(exact_text(run["smoother"]), smoothers.size());
  }
  return {{"program", program_numbers(dataset)}, {"backend", backends}, {"smoother", smoothers}};
}

const Names& settings_left_to_captions() {
  static const Names names = {"commit",
                              "program_hash",
                              "compiler",
                              "libraries",
                              "version",
                              "duration_s",
                              "rounds",
                              "tests",
                              "sweep",
                              "nb",
                              "parameter_emulation_moduli",
                              "transport",
                              "rank_order"};
  return names;
}

}  // namespace assay::dataset
