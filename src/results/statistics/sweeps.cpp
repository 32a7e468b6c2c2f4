#include "results/statistics/sweeps.hpp"

#include <algorithm>
#include <set>

#include "formats/text.hpp"
#include "record/description.hpp"
#include "results/statistics/tuning.hpp"

namespace assay::dataset {
namespace {

constexpr std::size_t max_grid_panels = 12;

/// A setting that varies while all others stay fixed, except its followers.
struct VariedSetting {
  std::string name;
  /// The setting itself and its followers.
  Names free;
  std::size_t values;
};

std::size_t count_values(const Group& configurations, const Names& settings) {
  return grouped_by(configurations, settings).size();
}

Group having_setting(Group configurations, const std::string& name) {
  std::erase_if(configurations, [&](const auto* c) { return !c->settings.contains(name); });
  return configurations;
}

std::vector<Group> alike_but_for(const Group& configurations, const Names& free) {
  return grouped(configurations, [&](const auto* c) { return without(c->settings, free); });
}

bool has_unique_places(const Group& configurations, const Names& axes) {
  return count_values(configurations, axes) == configurations.size();
}

std::size_t count_scored(const Group& configurations) {
  return std::ranges::count_if(configurations, [](const auto* c) { return !c->scores.empty(); });
}

bool is_numeric_axis(const Group& configurations, const std::string& name) {
  return std::ranges::all_of(having_setting(configurations, name),
                             [&](const auto* c) { return std::isfinite(place_on(name, *c)); });
}

bool is_scale_setting(const std::string& name) { return name == "ranks" || name == "threads"; }

/// The settings that a user tunes, the problem size first. The program and the method are not among
/// them, as they have lines and bars of their own. Ranks and threads are, in an experiment that is
/// no scaling study.
Names tunable_settings(const Group& configurations, const Description& benchmark) {
  Names names = {benchmark.size_column, benchmark.tuning_column, "sweeps", "omega", "grid"};
  std::set<std::string> added;
  for (const Configuration* c : configurations) {
    for (const auto& [name, value] : c->settings) added.insert(name);
  }
  for (const std::string_view prefix :
       {axis_prefix, parameter_prefix, variable_prefix, tag_prefix}) {
    for (const std::string& name : added) {
      if (!name.starts_with(prefix)) continue;
      if (prefix != tag_prefix || is_numeric_axis(configurations, name)) names.push_back(name);
    }
  }
  const Fields& first = configurations.front()->settings;
  if (first.contains("experiment") && !first.contains("design")) {
    names.insert(names.end(), {"ranks", "threads"});
  }
  std::erase_if(names, [&](const std::string& name) {
    return count_values(having_setting(configurations, name), {name}) < 2;
  });
  return names;
}

/// A setting, and the settings that may change along with it.
Names with_followers(const std::string& axis, const Group& configurations, const Names& tunables,
                     const Description& benchmark) {
  Names free = {axis};
  if (axis == benchmark.size_column) free.insert(free.end(), {"local", "global"});
  if (axis == "ranks") free.insert(free.end(), {"grid", "gpus", "global", "equations"});
  if (is_scale_setting(axis)) free.emplace_back("cores");
  // A study may vary several settings in step.
  const std::size_t values = count_values(configurations, {axis});
  for (const std::string& other : tunables) {
    if (configurations.front()->settings.contains("experiment") && !is_scale_setting(other) &&
        count_values(configurations, {other}) == values &&
        count_values(configurations, {axis, other}) == values) {
      free.push_back(other);
    }
  }
  const auto follows_if_unambiguous = [&](const std::string& other) {
    Names more = free;
    more.push_back(other);
    const auto is_line = [&](const Group& line) { return has_unique_places(line, {axis}); };
    if (std::ranges::all_of(alike_but_for(configurations, more), is_line)) free = more;
  };
  if (axis == benchmark.size_column) follows_if_unambiguous(benchmark.tuning_column);
  // A variable may choose which of the user's files runs.
  if (axis.starts_with(axis_prefix)) follows_if_unambiguous("program_hash");
  return free;
}

std::vector<VariedSetting> varied_settings(const Group& all, const Description& benchmark) {
  const Names tunables = tunable_settings(all, benchmark);
  std::vector<VariedSetting> varied;
  for (const std::string& name : tunables) {
    const auto leads = [&](const VariedSetting& v) { return std::ranges::count(v.free, name) > 0; };
    if (std::ranges::any_of(varied, leads)) continue;
    const Group configurations = having_setting(all, name);
    const Names free = with_followers(name, configurations, tunables, benchmark);
    const auto varies = [&](const Group& line) {
      return count_scored(line) > 1 && has_unique_places(line, {name});
    };
    if (std::ranges::any_of(alike_but_for(configurations, free), varies)) {
      varied.push_back({name, free, count_values(configurations, {name})});
    }
  }
  return varied;
}

std::vector<Group> lines_along(const VariedSetting& axis, const Group& configurations) {
  std::vector<Group> lines = alike_but_for(having_setting(configurations, axis.name), axis.free);
  std::erase_if(lines, [&](const Group& line) {
    // A lone point belongs to the figure only if an experiment put it beside the lines.
    const std::size_t min_points = line.front()->settings.contains("experiment") ? 1 : 2;
    return count_scored(line) < min_points || !has_unique_places(line, {axis.name});
  });
  for (Group& line : lines) {
    std::ranges::sort(line, {}, [&](const auto* c) { return place_on(axis.name, *c); });
  }
  return lines;
}

std::vector<Group> panels_on(const VariedSetting& x, const VariedSetting& y, const Group& all) {
  Names free = x.free;
  free.insert(free.end(), y.free.begin(), y.free.end());
  std::vector<Group> panels =
      alike_but_for(having_setting(having_setting(all, x.name), y.name), free);
  std::erase_if(panels, [&](const Group& cells) {
    const std::size_t columns = count_values(cells, {x.name});
    const std::size_t rows = count_values(cells, {y.name});
    // A cross, in which one setting varies at a time, is no grid.
    const bool is_grid = std::min(columns, rows) > 1 && cells.size() >= columns + rows &&
                         2 * cells.size() >= columns * rows;
    return !is_grid || count_scored(cells) < 2 || !has_unique_places(cells, {x.name, y.name});
  });
  return panels;
}

/// The heat map of `assay tune`, which is drawn although a search leaves many cells empty. It has
/// the process grid against the block size or, for a benchmark without one, against the size. The
/// grid determines the ranks and the threads, and the size is rounded to suit both axes.
SettingGrid search_grid(const Group& configurations, const Description& benchmark) {
  const std::string share = std::string(tag_prefix) + memory_share_tag;
  const std::string x = !benchmark.tuning_column.empty()                   ? benchmark.tuning_column
                        : configurations.front()->settings.contains(share) ? share
                                                                           : "local";
  const Names free = {x,           "grid",  "ranks",  "threads",
                      "libraries", "local", "global", benchmark.size_column};
  SettingGrid grid{x, "grid",
                   alike_but_for(having_setting(having_setting(configurations, x), "grid"), free)};
  std::erase_if(grid.panels, [&](const Group& cells) {
    return count_scored(cells) == 0 || !has_unique_places(cells, {x, "grid"});
  });
  return grid;
}

}  // namespace

double place_on(const std::string& axis, const Configuration& configuration) {
  const Json& value = value_of(configuration.settings, axis);
  if (!value.is_string()) return number_of(configuration.settings, axis);
  return to_number<double>(value.get_ref<const std::string&>()).value_or(std::nan(""));
}

Variation variation_of(const Group& configurations) {
  const Description& benchmark =
      description_named(configurations.front()->settings.at("benchmark"));
  const auto is_searched = [](const Configuration* c) { return is_tuning_search(c->settings); };
  if (std::ranges::all_of(configurations, is_searched)) {
    SettingGrid grid = search_grid(configurations, benchmark);
    if (!grid.panels.empty()) return {.grids = {std::move(grid)}};
  }
  const std::vector<VariedSetting> varied = varied_settings(configurations, benchmark);
  Variation variation;
  if (varied.size() > 1) {
    std::vector<VariedSetting> longest = varied;
    std::ranges::stable_sort(longest, std::greater(), [](const VariedSetting& axis) {
      return std::pair(!is_scale_setting(axis.name), axis.values);
    });
    const std::vector<Group> panels = panels_on(longest[0], longest[1], configurations);
    if (!panels.empty() && panels.size() <= max_grid_panels) {
      variation.grids.push_back({longest[0].name, longest[1].name, panels});
    }
  }
  for (const VariedSetting& axis : varied) {
    const bool is_size = axis.name == benchmark.size_column;
    // The scale has the figures of scaling series.
    if (is_scale_setting(axis.name)) continue;
    if ((is_size || variation.grids.empty()) && is_numeric_axis(configurations, axis.name)) {
      variation.sweeps.push_back({axis.name, is_size, lines_along(axis, configurations)});
    }
  }
  return variation;
}

}  // namespace assay::dataset
