#include "results/tables/charts.hpp"

#include <algorithm>
#include <set>

#include "formats/text.hpp"
#include "results/statistics/sweeps.hpp"
#include "results/statistics/tuning.hpp"
#include "results/statistics/work.hpp"

namespace assay::dataset {
namespace {

using Charts = std::vector<Chart>;
using IdSet = std::set<std::string_view>;

/// Up to this many groups of bars are all drawn, even if a curve shows them too.
constexpr std::size_t max_unselected_groups = 3;
constexpr std::size_t max_detailed_rows = 14;

/// A bar chart of configurations that differ only in `settings`.
struct VariantRule {
  const char* kind;
  Names settings;
  /// Settings that change as a result.
  Names followers;
};

const std::vector<VariantRule>& variant_rules() {
  static const std::vector<VariantRule> rules = {{"kernels", {"kernels"}, {"nb", "max_iterations"}},
                                                 {"smoothers", {"smoother"}, {"sweeps", "omega"}},
                                                 {"shortcuts", {"shortcuts"}, {}},
                                                 {"precisions", {"precision"}, {}}};
  return rules;
}

/// A pool's id joins the ids of its members with "+".
std::vector<std::string_view> member_ids(const Configuration* c) { return words_of(c->id, "+"); }

IdSet ids_in(const std::vector<Group>& groups) {
  IdSet ids;
  for (const Group& group : groups) {
    for (const Configuration* c : group) {
      for (const std::string_view id : member_ids(c)) ids.insert(id);
    }
  }
  return ids;
}

bool is_among(const Configuration* c, const IdSet& ids) {
  return std::ranges::any_of(member_ids(c), [&](std::string_view id) { return ids.contains(id); });
}

bool are_among(const Group& group, const IdSet& ids) {
  return std::ranges::all_of(group, [&](const Configuration* c) { return is_among(c, ids); });
}

Group scored_only(Group group) {
  std::erase_if(group, [](const Configuration* c) { return c->scores.empty(); });
  return group;
}

Group flattened(const std::vector<Group>& groups) {
  Group all;
  for (const Group& group : groups) all.insert(all.end(), group.begin(), group.end());
  return scored_only(all);
}

bool is_curve_chart(const Chart& chart) { return !chart.axes.empty(); }

/// The ids that each of some charts shows. One of these charts must show a whole group.
class ShownIds {
 public:
  template <class Test>
  ShownIds(const Charts& charts, Test counts) {
    for (const Chart& chart : charts) {
      if (!counts(chart)) continue;
      IdSet& ids = ids_.emplace_back(ids_in(chart.groups));
      for (const std::vector<Contrast>& line : chart.contrasts) {
        for (const Contrast& pair : line) ids.merge(ids_in({{pair.baseline}}));
      }
    }
  }
  bool has(const Group& group) const {
    return std::ranges::any_of(ids_, [&](const IdSet& ids) { return are_among(group, ids); });
  }

 private:
  std::vector<IdSet> ids_;
};

/// The last point of each line, or the best cell of each heat map. With `has_first`, also the first
/// point of each line.
IdSet landmarks_of(const Charts& charts, bool has_first) {
  Group landmarks;
  for (const Chart& chart : charts) {
    for (const Group& group : is_curve_chart(chart) ? chart.groups : std::vector<Group>()) {
      const Group line = scored_only(group);
      if (chart.axes.size() > 1) {
        landmarks.push_back(best_of(line));
        continue;
      }
      landmarks.push_back(line.back());
      if (has_first && chart.kind != "size") landmarks.push_back(line.front());
    }
  }
  return ids_in({landmarks});
}

Group detailed_of(const Group& members, const Charts& charts) {
  const ShownIds on_curves(charts, is_curve_chart);
  Group detailed = scored_only(members);
  for (const bool has_first : {true, false}) {
    if (detailed.size() <= max_detailed_rows) break;
    const IdSet landmarks = landmarks_of(charts, has_first);
    std::erase_if(detailed,
                  [&](const auto* c) { return on_curves.has({c}) && !is_among(c, landmarks); });
  }
  return detailed;
}

std::size_t longest_line(const std::vector<Group>& lines) {
  std::size_t longest = 0;
  for (const Group& line : lines) longest = std::max(longest, scored_only(line).size());
  return longest;
}

/// A line of two points is worth a figure only if nothing else shows that its points belong
/// together, and if most configurations are on such lines.
bool is_worth_drawing(const Sweep& sweep, const ShownIds& otherwise) {
  if (longest_line(sweep.lines) > 2) return true;
  const Group points = flattened(sweep.lines);
  const auto lone_points = std::ranges::count_if(
      sweep.lines, [](const Group& line) { return scored_only(line).size() == 1; });
  return !otherwise.has(points) && 2 * lone_points < std::ssize(points);
}

Charts variation_charts(const Group& members, const ShownIds& otherwise) {
  const Variation variation = variation_of(members);
  Charts charts;
  for (const SettingGrid& grid : variation.grids) {
    charts.push_back({"heat-map", grid.panels, {grid.x, grid.y}});
  }
  for (const Sweep& sweep : variation.sweeps) {
    if (!is_worth_drawing(sweep, otherwise)) continue;
    charts.push_back({sweep.is_size ? "size" : "parameter", sweep.lines, {sweep.axis}});
  }
  return charts;
}

std::vector<Group> variant_groups(const Group& candidates, const VariantRule& rule,
                                  const Names& also_free) {
  Names free = {"libraries"};
  for (const Names* names : {&rule.settings, &rule.followers, &also_free}) {
    free.insert(free.end(), names->begin(), names->end());
  }
  Group known = scored_only(candidates);
  std::erase_if(known, [&](const auto* c) { return !c->settings.contains(rule.settings.front()); });
  std::vector<Group> groups =
      grouped(known, [&](const auto* c) { return without(c->settings, free); });
  std::erase_if(groups, [&](const Group& g) { return grouped_by(g, rule.settings).size() < 2; });
  return groups;
}

/// The groups that set backends side by side. One that sets a GPU against a few of a node's cores
/// is left out if another group has more of them: its equal size is an accident of a scaling
/// series.
std::vector<Group> backend_groups(const Group& pools) {
  std::vector<Group> groups = hardware_groups(pools);
  std::erase_if(groups, [](const Group& g) { return grouped_by(g, {"backend"}).size() < 2; });
  const auto threads_per_node = [](const Group& group) {
    double threads = std::nan("");
    for (const Configuration* c : group) {
      if (std::string_view(c->resource_name()) != "threads") continue;
      threads = std::fmax(threads, c->resources() / number_of(c->settings, "nodes"));
    }
    return threads;
  };
  double max_threads = 0;
  for (Group& group : groups) {
    max_threads = std::fmax(max_threads, threads_per_node(group));
    std::ranges::stable_sort(group, {}, [](const Configuration* c) {
      return std::pair(processor_of(*c), value_of(c->settings, "backend"));
    });
  }
  if (groups.size() > max_unselected_groups) {
    std::erase_if(groups,
                  [&](const Group& group) { return threads_per_node(group) < max_threads; });
  }
  return groups;
}

/// Whether a chart has already compared these programs, with one of the same configurations. A
/// wider scope may only have found a faster configuration for another of the programs.
bool were_compared(const Group& programs, const Charts& earlier) {
  const IdSet ids = ids_in({programs});
  const auto is_alike = [&](const Group& other) {
    return std::ranges::any_of(other, [&](const auto* c) { return is_among(c, ids); }) &&
           grouped_by(flattened({programs, other}), {"program"}).size() ==
               grouped_by(other, {"program"}).size();
  };
  return std::ranges::any_of(earlier, [&](const Chart& chart) {
    return chart.kind == "programs" && std::ranges::any_of(chart.groups, is_alike);
  });
}

/// Removes the groups of bars that a curve shows already. A comparison of programs or of hardware
/// keeps the groups at the far end of each curve, so that its ratio stands in a figure.
void remove_bars_on_curves(Chart& bars, const Charts& charts) {
  const ShownIds on_curves(charts, is_curve_chart);
  const bool keeps_ends = bars.kind == "programs" || bars.kind == "cpu-gpu";
  if (keeps_ends && bars.groups.size() <= max_unselected_groups) return;
  const IdSet ends = keeps_ends ? landmarks_of(charts, false) : IdSet();
  const std::size_t removed = std::erase_if(bars.groups, [&](const Group& group) {
    const auto is_end = [&](const Configuration* c) { return is_among(c, ends); };
    return on_curves.has(group) && std::ranges::none_of(group, is_end);
  });
  bars.is_selection = removed > 0;
}

/// The charts, and the histories as curves against the date. A steady history of one configuration
/// is left out, because a single median describes it well.
Charts with_histories(const ScopeCharts& scope) {
  Charts charts = scope.charts;
  for (const History& history : scope.histories) {
    if (history.steps.empty() && history.configurations.size() == 1) continue;
    charts.push_back({"history", {history.configurations}, {"date"}});
  }
  return charts;
}

/// The bars of the configurations that no other figure shows. In a named experiment, they stand
/// beside those of its other bar charts. Each link test or STREAM kernel that a score stands for
/// has a chart of its own.
Charts score_charts(const Group& members, const Charts& others) {
  const ShownIds shown(others, [](const Chart&) { return true; });
  const ShownIds on_curves(others, is_curve_chart);
  Group rest = scored_only(members);
  const bool takes_all = members.front()->settings.contains("experiment") &&
                         !std::ranges::all_of(rest, [&](const auto* c) { return shown.has({c}); });
  std::erase_if(rest, [&](const auto* c) { return (takes_all ? on_curves : shown).has({c}); });
  const auto test_of = [](const Configuration* c) {
    const std::string test = exact_text(scored_test(*c));
    // A STREAM score is Triad's unless the record says otherwise.
    return std::pair(test == "triad" ? "" : test, value_of(c->settings, "unit"));
  };
  Charts charts;
  for (const Group& of_test : grouped(rest, test_of)) charts.push_back({"scores", {of_test}});
  return charts;
}

/// The lines against size that have two sizes or more in common with a line of another experiment,
/// on as many nodes.
Chart size_overlay(const Group& members, const Charts& earlier) {
  const IdSet ids = ids_in({members});
  Chart overlay{"size"};
  std::vector<Group> lines;
  for (const Chart& chart : earlier) {
    if (chart.kind != "size" || !are_among(chart.groups.front(), ids)) continue;
    overlay.axes = chart.axes;
    for (const Group& line : chart.groups) {
      if (std::ranges::count(lines, line) == 0) lines.push_back(line);
    }
  }
  const auto meets = [&](const Group& a, const Group& b) {
    const auto nodes = [](const Group& line) {
      return std::fmax(number_of(line[0]->settings, "nodes"), 1);
    };
    return only(a[0]->settings, label_columns()) != only(b[0]->settings, label_columns()) &&
           nodes(a) == nodes(b) &&
           grouped_by(flattened({a, b}), overlay.axes).size() + 2 <= flattened({a, b}).size();
  };
  for (const Group& line : lines) {
    if (std::ranges::any_of(lines, [&](const Group& other) { return meets(line, other); })) {
      overlay.groups.push_back(line);
    }
  }
  return overlay;
}

void append_charts(Charts& charts, const Charts& more) {
  std::ranges::copy_if(more, std::back_inserter(charts),
                       [](const Chart& chart) { return !chart.groups.empty(); });
}

void append_scope(ScopeCharts& all, const ScopeCharts& more) {
  all.histories.insert(all.histories.end(), more.histories.begin(), more.histories.end());
  append_charts(all.charts, more.charts);
  all.detailed.insert(all.detailed.end(), more.detailed.begin(), more.detailed.end());
}

/// A stage of `assay tune`: the heat map of a search, or the bars and details of the finalists.
ScopeCharts tuning_charts(const Group& members) {
  const bool is_search = is_tuning_search(members.front()->settings);
  Charts charts = is_search ? variation_charts(members, {{}, is_curve_chart}) : Charts();
  append_charts(charts, score_charts(members, charts));
  return {{}, charts, is_search ? Group() : scored_only(members)};
}

/// Curves come before bars. Bars that a curve shows are removed, and so is a bar chart that only
/// regroups the bars of an earlier one.
Charts without_repeats(Charts charts) {
  std::ranges::stable_partition(charts, is_curve_chart);
  Charts kept;
  for (Chart& chart : charts) {
    if (!is_curve_chart(chart)) {
      remove_bars_on_curves(chart, charts);
      const ShownIds as_bars(kept, [](const Chart& c) { return !is_curve_chart(c); });
      if (as_bars.has(flattened(chart.groups))) continue;
    }
    append_charts(kept, {chart});
  }
  return kept;
}

}  // namespace

const Configuration* best_of(const Group& configurations) {
  const Group candidates = scored_only(configurations);
  return *std::ranges::max_element(candidates, {}, [](const Configuration* c) {
    return median(c->scores) * (c->metric.is_higher_better() ? 1 : -1);
  });
}

ChartChooser::ChartChooser(const std::vector<Configuration>& configurations,
                           std::string baseline_program)
    : series_(series_of(configurations)), baseline_program_(std::move(baseline_program)) {}

Charts ChartChooser::scaling_charts(const Group& members) const {
  const std::set<const Configuration*> in_scope(members.begin(), members.end());
  std::map<std::string, std::vector<Group>> lines;
  for (const Series& series : series_) {
    if (in_scope.contains(series.baseline)) lines[series.scaling].push_back(series.points);
  }
  Charts charts;
  for (const auto& [scaling, of_scaling] : lines) {
    if (longest_line(of_scaling) > 1) charts.push_back({"scaling", of_scaling, {scaling}});
  }
  return charts;
}

Chart ChartChooser::gpu_speedup_chart(const Group& members, const Group& pools) const {
  std::map<std::string_view, Contrast> contrast_of;
  for (const Contrast& pair : gpu_contrasts(pools, baseline_program_).pairs) {
    for (const std::string_view id : member_ids(pair.other)) contrast_of.emplace(id, pair);
  }
  Chart chart{"gpu-speedup", {}, {"nodes"}};
  const auto add_line = [&](const Group& points) {
    // A series may add GPUs within a node. Its line takes the most GPUs for each number of nodes.
    std::map<double, const Configuration*> by_nodes;
    for (const Configuration* c : points) {
      if (contrast_of.contains(c->id)) by_nodes[std::fmax(number_of(c->settings, "nodes"), 1)] = c;
    }
    if (by_nodes.size() < 2) return;
    chart.groups.emplace_back();
    chart.contrasts.emplace_back();
    for (const auto& [nodes, c] : by_nodes) {
      chart.groups.back().push_back(c);
      chart.contrasts.back().push_back(contrast_of.at(c->id));
    }
  };
  for (const Chart& scaling : scaling_charts(members))
    std::ranges::for_each(scaling.groups, add_line);
  // Runs that form no series, such as those with a size of their own for each number of nodes.
  Group rest = members;
  const IdSet taken = ids_in(chart.groups);
  std::erase_if(
      rest, [&](const auto* c) { return taken.contains(c->id) || !contrast_of.contains(c->id); });
  const Names scale = {"nodes", "ranks", "gpus", "grid", "local", "global", "equations", "n", "nb"};
  for (const Group& line :
       grouped(rest, [&](const auto* c) { return without(c->settings, scale); })) {
    if (grouped_by(line, {"nodes"}).size() == line.size()) add_line(line);
  }
  return chart;
}

Charts ChartChooser::comparison_charts(const Group& members, bool pools_variants) {
  const Group pools = pointers_to(pools_.emplace_back(pools_of(members)));
  Charts charts;
  append_charts(charts, {gpu_speedup_chart(members, pools)});
  // A CPU's bars would vanish beside a GPU's.
  const auto backend_of = [](const Group& group) {
    return value_of(group[0]->settings, "backend");
  };
  for (const auto& groups : grouped(program_groups(pools, baseline_program_), backend_of)) {
    charts.push_back({"programs", groups});
  }
  append_charts(charts, {{"cpu-gpu", backend_groups(pools)}});
  Names pooled_settings = label_columns();
  pooled_settings.insert(pooled_settings.end(), {"duration_s", "tolerance"});
  for (const VariantRule& rule : variant_rules()) {
    append_charts(charts, {{rule.kind, pools_variants ? variant_groups(pools, rule, pooled_settings)
                                                      : variant_groups(members, rule, {})}});
  }
  return charts;
}

ScopeCharts ChartChooser::for_experiment(const Group& members) {
  ScopeCharts all;
  for (const Group& of_benchmark : grouped_by(members, {"benchmark"})) {
    if (is_tuning_run(of_benchmark.front()->settings)) {
      append_scope(all, tuning_charts(of_benchmark));
      continue;
    }
    Charts charts = scaling_charts(of_benchmark);
    const Charts comparisons = comparison_charts(of_benchmark, false);
    append_charts(charts, comparisons);
    const ShownIds otherwise(
        charts, [](const Chart& c) { return c.kind == "scaling" || c.kind == "programs"; });
    append_charts(charts, variation_charts(of_benchmark, otherwise));
    append_charts(earlier_, charts);
    ScopeCharts scope{histories_of(of_benchmark), without_repeats(charts)};
    const Charts scores = score_charts(of_benchmark, with_histories(scope));
    append_charts(scope.charts, scores);
    scope.detailed = detailed_of(of_benchmark, with_histories(scope));
    append_scope(all, scope);
  }
  return all;
}

ScopeCharts ChartChooser::across_experiments(const Group& members) {
  ScopeCharts all;
  for (const Group& of_benchmark : grouped_by(members, {"benchmark"})) {
    Charts charts = comparison_charts(of_benchmark, true);
    append_charts(charts, {size_overlay(of_benchmark, earlier_)});
    const ShownIds drawn(earlier_, [](const Chart&) { return true; });
    for (Chart& chart : charts) {
      if (!is_curve_chart(chart)) {
        std::erase_if(chart.groups, [&](const Group& group) {
          return drawn.has(group) || (chart.kind == "programs" && were_compared(group, earlier_));
        });
        continue;
      }
      const ShownIds of_kind(earlier_, [&](const Chart& c) { return c.kind == chart.kind; });
      const bool is_new = chart.kind == "size"
                              ? !of_kind.has(flattened(chart.groups))
                              : !std::ranges::all_of(chart.groups, [&](const Group& line) {
                                  return of_kind.has(line);
                                });
      if (!is_new) chart.groups.clear();
    }
    append_charts(earlier_, charts);
    append_charts(all.charts, without_repeats(charts));
  }
  return all;
}

ScopeCharts ChartChooser::beside_imports(const Group& members) const {
  ScopeCharts all;
  for (const Group& of_benchmark : grouped_by(members, {"benchmark"})) {
    const Charts charts = scaling_charts(of_benchmark);
    append_scope(all, {{}, charts, detailed_of(of_benchmark, charts)});
  }
  return all;
}

}  // namespace assay::dataset
