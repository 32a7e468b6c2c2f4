#include "study/spec/expand.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "base/errors.hpp"
#include "base/hostlist.hpp"
#include "base/sides.hpp"
#include "base/spelling.hpp"
#include "base/units.hpp"
#include "formats/logs/key_map.hpp"
#include "harness/benchmark.hpp"
#include "record/settings_file.hpp"
#include "record/upgrades.hpp"
#include "study/external/programs.hpp"
#include "study/spec/axes.hpp"
#include "study/spec/private_texts.hpp"
#include "study/spec/public_files.hpp"
#include "study/spec/variables.hpp"

namespace assay::study {
namespace {

namespace fs = std::filesystem;

/// Whether a key is an axis that stands directly in an experiment, and not in its `parameters`.
bool is_experiment_axis(const std::string& key) {
  return key == "nodes" || key == "ranks" || key == "ranks_per_node" || key == "split" ||
         key == "size" || key == "program";
}

/// An experiment's settings, with the study's top-level settings as their defaults.
Json settings_of(const Json& study, const Json& experiment) {
  Json settings = {{"parameters", Json::object()},
                   {"tags", Json::object()},
                   {"environment", Json::object()},
                   {"variables", Json::object()}};
  for (const char* key : {"trials", "warmup", "timeout", "retries", "tags", "parameters",
                          "environment", "variables", "until"}) {
    if (study.contains(key)) settings[key] = study[key];
  }
  settings.update(experiment, true);
  return settings;
}

void set_until(PointSpec& point, const Json& until) {
  point.within = about({"until", "within"},
                       [&] { return parse_percentage("within", text_of(until["within"])); });
  point.max_trials = until["max_trials"];
  if (point.trials == 1) point.trials = std::min(3, point.max_trials);
  if (point.trials <= point.max_trials) return;
  throw SettingError({"until", "max_trials"},
                     fmt::format("'max_trials' is below the {} 'trials'", point.trials));
}

/// The part of the specification that all points of an experiment share.
PointSpec common_part(const Json& settings) {
  PointSpec point{.benchmark = settings["benchmark"],
                  .scaling = settings.value("scaling", ""),
                  .tags = settings["tags"],
                  .trials = settings.value("trials", 1),
                  .warmup = settings.value("warmup", 0),
                  .retries = settings.value("retries", 0),
                  .timeout_s = settings.value("timeout", 0.0),
                  .is_optional = settings.value("optional", false)};
  point.experiment =
      settings.value("name", point.benchmark + (point.scaling.empty() ? "" : "-") + point.scaling);
  if (settings.contains("scaling") != settings.contains("size")) {
    throw InputError("'scaling' and 'size' go together: give both or neither");
  }
  if (settings.contains("until")) set_until(point, settings["until"]);
  for (const auto& [key, value] : point.tags) {
    if (key.empty() || key.find('=') != std::string::npos) {
      throw SettingError({"tags", key},
                         "'" + key + "' cannot name a tag: a name has some text, and no '='");
    }
  }
  return point;
}

/// The values of the experiment's own axes, its parameters and its variables, in one object.
Json values_of(const Json& settings, const FlagKinds& flag_kinds) {
  Json values = Json::object();
  for (const auto& [key, value] : settings.items()) {
    if (is_experiment_axis(key)) values[key] = value;
  }
  std::vector<std::string> known;
  known.reserve(flag_kinds.size());
  for (const auto& [name, takes] : flag_kinds) known.push_back(name);
  for (const auto& [key, value] : settings["parameters"].items()) {
    if (is_experiment_axis(key)) {
      throw SettingError({"parameters", key}, "'" + key + "' goes beside 'parameters', not in it");
    }
    if (!flag_kinds.contains(key)) {
      throw SettingError({"parameters", key},
                         fmt::format("'{}' is not a parameter of {}{}", key,
                                     text_of(settings["benchmark"]), suggestion(key, known)));
    }
    values[key] = value;
  }
  for (const auto& [name, value] : settings["environment"].items()) {
    require_variable_name(name);
    if (flag_kinds.contains(name) || is_experiment_axis(name)) {
      throw SettingError({"environment", name},
                         "'" + name + "' is a setting of the experiment, and no variable");
    }
    values[name] = value;
  }
  values.update(settings["variables"]);
  return values;
}

/// The names that a variable may not have, because a placeholder or `in_step` could not tell the
/// variable from the setting of that name.
std::set<std::string> taken_names(const Json& settings, const FlagKinds& flag_kinds) {
  std::set<std::string> names = placeholder_names(settings["benchmark"], flag_kinds);
  for (const auto& [name, value] : settings["environment"].items()) names.insert(name);
  for (const auto& [name, value] : settings["variables"].items()) {
    if (is_experiment_axis(name)) names.insert(name);
  }
  return names;
}

void set_environment(PointSpec& point, const Json& values, const Json& variables) {
  for (const auto& [name, axis] : variables.items()) {
    if (!values[name].is_null()) point.environment[name] = text_of(values[name]);
  }
}

/// Takes the point's threads from the study's OMP_NUM_THREADS, so that the site's cores do not
/// override that variable. Assay's own --threads still wins.
void follow_openmp(PointSpec& point) {
  const std::string name = "OMP_NUM_THREADS";
  if (!point.environment.contains(name) || (point.threads() > 0 && !point.is_external())) return;
  const auto count = [&] { return parse_count(name, point.environment[name], 1e6); };
  point.flags["threads"] = std::to_string(about({"environment", name}, count));
}

void set_program(PointSpec& point, const Json& values, const Json& variables, const Json& programs,
                 const FlagKinds& flag_kinds, const fs::path& folder) {
  const std::string name = values.value("program", "assay");
  if (name == "assay") return;
  for (const auto& [key, axis] : variables.items())
    point.variables[key] = normalized_value(values[key]);
  if (programs.contains(name))
    return assign_program(point, name, programs[name], flag_kinds, folder);
  std::vector<std::string> known = {"assay"};
  for (const auto& [key, definition] : programs.items()) known.push_back(key);
  throw SettingError({"program"}, fmt::format("'{}' is not among the study's programs{}", name,
                                              suggestion(name, known)));
}

Json read_programs(const Json& study, const SettingsFile& settings) {
  Json programs = study.value("programs", Json::object());
  for (const auto& [name, given] : programs.items()) {
    try {
      given = program_definition(name, given);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: program '{}': {}",
                      settings.where(Json::json_pointer("/programs") / name / place_of(error)),
                      name, error.what()));
    }
  }
  return programs;
}

void set_flags(PointSpec& point, const Json& values, const FlagKinds& flag_kinds) {
  for (const auto& [key, value] : values.items()) {
    if (is_experiment_axis(key) || !flag_kinds.contains(key) || value.is_null() || value == false)
      continue;
    const FlagKind takes = flag_kinds.at(key);
    if (takes != FlagKind::optional_value && value.is_boolean() != (takes == FlagKind::nothing)) {
      throw SettingError(
          {"parameters", key},
          fmt::format("'{}' takes {}, not {}", key,
                      value.is_boolean() ? "a value" : "true or false", value.dump()));
    }
    point.flags[key] = value.is_boolean() ? "" : text_of(value);
  }
  if (point.flags.contains("threads")) {
    const auto count = [&] { return parse_count("threads", point.flag("threads"), 1e6); };
    point.flags["threads"] = std::to_string(about({"parameters", "threads"}, count));
  }
}

void set_ranks(PointSpec& point, Json values, const Site& site) {
  if (values.count("ranks") + values.count("ranks_per_node") + values.count("split") > 1) {
    throw InputError("give only one of 'ranks', 'ranks_per_node' and 'split'");
  }
  point.nodes = values.value("nodes", 1);
  if (values.value("ranks_per_node", Json()) == "gpus") {
    values["ranks_per_node"] = std::max(1, site.gpus_per_node);
  }
  std::int64_t ranks_per_node = values.value("ranks_per_node", 1);
  if (values.contains("split")) {
    if (point.flags.contains("threads")) throw InputError("give 'split' or 'threads', not both");
    const std::vector<int> split =
        about({"split"}, [&] { return parse_sides("split", values["split"], 2); });
    ranks_per_node = split[0];
    point.flags["threads"] = std::to_string(split[1]);
  }
  const std::int64_t ranks = values.value("ranks", point.nodes * ranks_per_node);
  point.ranks = static_cast<int>(parse_count("ranks", std::to_string(ranks), 1e6));
  if (point.ranks % point.nodes != 0) {
    throw InputError(fmt::format(
        "{} cannot be spread evenly over {} nodes: use 'ranks_per_node', or put both in 'in_step'",
        counted(point.ranks, "rank"), point.nodes));
  }
}

void set_grid(PointSpec& point, const StudyRules& rules) {
  if (rules.default_grid == nullptr) return;
  point.grid = rules.default_grid(point.ranks, point.flags);
  if (!point.flags.contains("grid")) return;
  point.grid = parse_sides("grid", point.flags["grid"], point.grid.size());
  const double needed = std::reduce(point.grid.begin(), point.grid.end(), 1.0, std::multiplies());
  if (needed == point.ranks) return;
  throw InputError(fmt::format(
      "the grid {} is for {:.0f} ranks, not {}: give 'ranks' to match, with both in 'in_step' if "
      "they are lists",
      point.flags["grid"], needed, point.ranks));
}

/// Gives a point the size flags that follow from the experiment's `size` and `scaling`.
void apply_scaling(PointSpec& point, const std::string& size, const StudyRules& rules) {
  if (rules.scale == nullptr) {
    throw InputError(fmt::format("a {} has no scaling: leave it out", point.benchmark));
  }
  for (const auto& [flag, value] : point.flags) {
    if (flag != "memory" && std::ranges::count(rules.size_flags, flag) == 0) continue;
    throw InputError(fmt::format("scaling derives the size, so '{}' cannot be given too", flag));
  }
  const int sharing_ranks = point.scaling == "weak"      ? 1
                            : point.scaling == "matched" ? point.ranks_per_node()
                                                         : point.ranks;
  const auto grid = point.flags.contains("grid") ? std::optional(point.grid) : std::nullopt;
  const ScaledSize scaled{point.scaling, size, point.ranks, sharing_ranks, grid, point.flags};
  for (const auto& [flag, value] : rules.scale(scaled)) point.flags[flag] = value;
  set_grid(point, rules);
}

using Hosts = std::vector<std::string>;

/// The sets of hosts on each of which an experiment's points are repeated. An empty set stands for
/// any hosts.
std::vector<Hosts> host_sets(const Json& settings, const Site& site) {
  const bool on_each_host = settings.value("on_each_host", false);
  const std::string on = settings.value("on", "");
  if (!on.empty() && (on_each_host || settings.contains("nodes") || settings.contains("ranks"))) {
    throw SettingError({"on"},
                       "'on' chooses the nodes: leave out 'on_each_host', 'nodes' and 'ranks'");
  }
  if (on_each_host && site.hosts.empty() && !site.is_local()) {
    throw InputError("'on_each_host' needs the nodes' names, as 'hosts' in the site file");
  }
  if (on.empty() && (!on_each_host || site.hosts.empty())) return {Hosts()};
  const Hosts& hosts = site.hosts;
  std::vector<Hosts> sets;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (on_each_host) sets.push_back({hosts[i]});
    if (on == "each_pair" && i % 2 == 0 && hosts.size() > 1) {
      sets.push_back({hosts[i], hosts[i + 1 < hosts.size() ? i + 1 : i - 1]});
    }
  }
  for (const auto& [name, members] : site.groups) {
    if (on == "each_group") sets.push_back(members);
  }
  if (on == "all_hosts" && hosts.size() > 1) sets.push_back(hosts);
  if (!sets.empty() || settings.value("optional", false)) return sets;
  throw SettingError({"on"}, fmt::format("'{}' needs {} in the site file", on,
                                         on == "each_group" ? "'groups'" : "two or more 'hosts'"));
}

void require_launchable(const PointSpec& point, bool on_each_host, const Site& site) {
  if (site.launcher == "direct" && point.ranks > 1) {
    throw InputError(fmt::format("the launcher 'direct' cannot start {} ranks", point.ranks));
  }
  if (on_each_host && point.nodes > 1) throw InputError("'on_each_host' is for one node");
  if (!site.hosts.empty() && point.nodes > std::ssize(site.hosts)) {
    throw InputError(fmt::format("it needs {} nodes, and the site lists {}", point.nodes,
                                 counted(std::ssize(site.hosts), "host")));
  }
}

/// A series over the ranks of a node measures scaling only if each rank keeps its threads.
void hold_threads_fixed(std::vector<Point>& points) {
  const auto [fewest, most] = std::ranges::minmax_element(points, {}, &Point::ranks_per_node);
  if (points.empty() || fewest->ranks_per_node() == most->ranks_per_node()) return;
  for (Point& point : points) {
    const bool is_a_series = point.scaling == "weak" || point.scaling == "strong";
    if (is_a_series) point.max_ranks_per_node = most->ranks_per_node();
  }
}

std::vector<Point> expand(const Json& settings, const Site& site, const FlagKinds& flag_kinds,
                          const Json& programs, const std::set<std::string>& public_variables,
                          const fs::path& folder) {
  Point common{common_part(settings)};
  common.public_variables = public_variables;
  const StudyRules& rules = benchmark_named(common.benchmark).study;
  const std::vector<Hosts> sets = host_sets(settings, site);
  require_sound_variables(settings["variables"], taken_names(settings, flag_kinds),
                          public_variables);
  std::vector<Point> points;
  for (Json& values :
       combinations(values_of(settings, flag_kinds), settings.value("in_step", Json::array()))) {
    for (const Hosts& hosts : sets) {
      Point& point = points.emplace_back(common);
      if (settings.contains("on")) values["nodes"] = hosts.size();
      set_flags(point, values, flag_kinds);
      set_ranks(point, values, site);
      about({"parameters", "grid"}, [&] { set_grid(point, rules); });
      if (values.contains("size")) {
        about({"size"}, [&] { apply_scaling(point, text_of(values["size"]), rules); });
      }
      require_launchable(point, settings.value("on_each_host", false), site);
      set_program(point, values, settings["variables"], programs, flag_kinds, folder);
      set_environment(point, values, settings["environment"]);
      follow_openmp(point);
      point.host = compress_hosts(hosts);
      point.identity = identity_of(point);
      // Paths become absolute only after the id is computed, so that a study keeps its ids when it
      // moves.
      for (auto& [key, value] : point.flags) {
        if (!flag_kinds.contains(key) || flag_kinds.at(key) != FlagKind::file) continue;
        value = folder / value;
        point.reads_files = true;
      }
    }
  }
  hold_threads_fixed(points);
  return points;
}

SettingsFile checked_file(const fs::path& file) {
  Json schema = Json::parse(study_schema_text());
  schema["/definitions/experiment/properties/benchmark/enum"_json_pointer] = benchmark_names();
  return {file, schema.dump().c_str()};
}

/// The study in today's format, and with the keys of each program's `map` in place of that file.
Json completed(const SettingsFile& settings, const fs::path& folder) {
  Json study = settings.json();
  upgrade_study_file(study);
  if (!study.contains("programs")) return study;
  for (const auto& [name, program] : study["programs"].items()) {
    if (!program.contains("map")) continue;
    const std::string place = settings.where(Json::json_pointer("/programs") / name / "map");
    if (program.contains("keys")) throw InputError(place + ": give 'map' or 'keys', not both");
    const Json map = logs::read_map(folder / program["map"].get<std::string>());
    if (map.contains("each"))
      throw InputError(place + ": a run has one result, so its map has no 'each'");
    program["keys"] = map["keys"];
    program.erase("map");
  }
  return study;
}

}  // namespace

Json read_study_json(const fs::path& file) {
  return completed(checked_file(file), file.parent_path());
}

std::vector<Point> expand_experiment(const Json& experiment, const Site& site,
                                     const Catalog& catalog) {
  return expand(settings_of(Json::object(), experiment), site, catalog.at(experiment["benchmark"]),
                Json::object(), {site.public_variables.begin(), site.public_variables.end()},
                fs::current_path());
}

Study read_study(const fs::path& file, const Site& site, const Catalog& catalog) {
  const SettingsFile settings = checked_file(file);
  const Json json = completed(settings, file.parent_path());
  Study study{.name = json["name"], .site = site, .text = json.dump()};
  const Json programs = read_programs(json, settings);
  std::set<std::string> public_variables = public_variables_of(json);
  public_variables.insert(site.public_variables.begin(), site.public_variables.end());
  std::set<std::string> seen;
  std::set<std::string> used_anywhere;
  for (std::size_t i = 0; i < json["experiments"].size(); ++i) {
    const Json::json_pointer place = Json::json_pointer("/experiments") / i;
    const Json& experiment = json[place];
    const std::string benchmark = experiment["benchmark"];
    const std::string origin = settings.where(place);
    try {
      std::vector<Point> points =
          expand(settings_of(json, experiment), site, catalog.at(benchmark), programs,
                 public_variables, fs::absolute(file).parent_path());
      std::set<std::string> used;
      for (Point& point : points) {
        point.origin = origin;
        for (const auto& [name, value] : point.variables) used.insert(name);
        if (seen.insert(point.identity.spec_hash).second) study.points.push_back(std::move(point));
      }
      if (!points.empty()) require_used(experiment.value("variables", Json::object()), used);
      used_anywhere.merge(used);
    } catch (const InputError& error) {
      const Json::json_pointer inner = place_of(error);
      const bool is_inherited = !experiment.contains(inner) && json.contains(inner);
      throw InputError(fmt::format("{}: experiment {} ({}): {}",
                                   settings.where(is_inherited ? inner : place / inner), i + 1,
                                   experiment.value("name", benchmark), error.what()));
    }
  }
  try {
    require_used(json.value("variables", Json::object()), used_anywhere);
    study.public_files = public_files_of(json, fs::absolute(file).parent_path());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", settings.where(place_of(error)), error.what()));
  }
  return study;
}

}  // namespace assay::study
