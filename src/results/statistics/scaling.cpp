#include "results/statistics/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "record/description.hpp"
#include "results/statistics/tuning.hpp"
#include "results/statistics/work.hpp"

namespace assay::dataset {
namespace {

using Points = std::vector<const Configuration*>;
using Measure = double (*)(const Configuration&);

double setting(const Configuration& c, std::string_view name) {
  return number_of(c.settings, name);
}
double ranks(const Configuration& c) { return setting(c, "ranks"); }
double nodes(const Configuration& c) { return std::fmax(setting(c, "nodes"), 1); }
double threads(const Configuration& c) { return std::fmax(setting(c, "threads"), 1); }
/// The cores that the job may use on a host. Under a scheduler, this number can grow with the
/// ranks.
double cores(const Configuration& c) { return std::fmax(setting(c, "cores"), 0); }
double ranks_per_node(const Configuration& c) { return ranks(c) / nodes(c); }
double resources(const Configuration& c) { return c.resources(); }

const Description& benchmark_of(const Configuration& c) {
  return description_named(c.settings.at("benchmark").get_ref<const std::string&>());
}

double size(const Configuration& c) { return problem_size(c.settings); }

struct Scaling {
  const char* name;
  /// The amount of work that stays fixed along a series.
  Measure fixed_work;
  /// The column of the HPCG domain whose shape stays fixed too.
  const char* domain_column;
  /// Whether such a series is formed only if a study asked for this kind of scaling.
  bool needs_design;
};

constexpr Scaling scalings[] = {
    {"weak", [](const Configuration& c) { return size(c) / ranks(c); }, "local", false},
    {"strong", size, "global", false},
    {"matched", [](const Configuration& c) { return size(c) / nodes(c); }, "", true},
};

bool is_weak(const Scaling& scaling) { return std::string_view(scaling.name) == "weak"; }

bool varies(const Points& points, Measure measure) {
  return std::ranges::any_of(
      points, [&](const Configuration* c) { return measure(*c) != measure(*points.front()); });
}

bool applies(const Scaling& scaling, const Configuration& c) {
  if (!(scaling.fixed_work(c) > 0 && c.resources() > 0 && ranks(c) > 0)) return false;
  if (is_tuning_run(c.settings)) return false;
  const Json& design = value_of(c.settings, "design");
  if (!design.is_null()) return design == scaling.name;
  const bool has_strong_scaling = benchmark_of(c).has_strong_scaling;
  return !scaling.needs_design && (has_strong_scaling || scaling.fixed_work != size);
}

/// Groups the points by the work that the scaling fixes. The order n of a dense matrix is rounded,
/// so n² per rank or per node may differ by 10% within a group.
std::vector<Points> by_fixed_work(Points points, const Scaling& scaling) {
  const bool is_dense = benchmark_of(*points.front()).size_power > 1;
  const double max_ratio = is_dense && scaling.fixed_work != size ? 1.1 : 1;
  std::ranges::sort(points, {}, [&](const Configuration* c) { return scaling.fixed_work(*c); });
  std::vector<Points> groups;
  for (const Configuration* c : points) {
    if (groups.empty() ||
        scaling.fixed_work(*c) > max_ratio * scaling.fixed_work(*groups.back().front())) {
      groups.emplace_back();
    }
    groups.back().push_back(c);
  }
  return groups;
}

std::vector<Points> split_by(const Points& points, Measure measure) {
  std::map<double, Points> by_value;
  for (const Configuration* c : points) by_value[measure(*c)].push_back(c);
  std::vector<Points> parts;
  parts.reserve(by_value.size());
  for (const auto& [value, part] : by_value) parts.push_back(part);
  return parts;
}

/// Splits the points by block size. The block size may vary within a series only if Assay chose it,
/// or if a scaling study gives one value for each scale.
std::vector<Points> by_tuning(const Points& points) {
  const Measure tuning = [](const Configuration& c) {
    return std::fmax(setting(c, benchmark_of(c).tuning_column), 0);
  };
  const auto is_chosen = [](const Configuration* c) {
    return std::ranges::any_of(c->runs, &RecordedRun::is_tuned_by_assay);
  };
  std::map<std::tuple<double, double, double>, Points> by_scale;
  for (const Configuration* c : points) by_scale[{ranks(*c), nodes(*c), threads(*c)}].push_back(c);
  const auto differs = [&](const auto& scale) { return varies(scale.second, tuning); };
  if (points.front()->settings.contains("design") && std::ranges::none_of(by_scale, differs))
    return {points};
  Points chosen;
  std::ranges::copy_if(points, std::back_inserter(chosen), is_chosen);
  if (chosen.empty() || !varies(chosen, tuning)) return split_by(points, tuning);
  Points given;
  std::ranges::copy_if(points, std::back_inserter(given), [](const Configuration* c) {
    return !std::ranges::all_of(c->runs, &RecordedRun::is_tuned_by_assay);
  });
  std::vector<Points> parts = split_by(given, tuning);
  parts.push_back(chosen);
  return parts;
}

/// Splits the points by a measure, but only if the rank count still varies within every part.
std::vector<Points> split_if_ranks_vary(const Points& points, Measure measure) {
  const std::vector<Points> parts = split_by(points, measure);
  const auto grows = [](const Points& part) { return varies(part, ranks); };
  return std::ranges::all_of(parts, grows) ? parts : std::vector<Points>{points};
}

/// The threads per rank may vary with the rank count, as they do by default. But adding threads to
/// the same ranks adds no work, so a weak series must not have two thread counts for one rank
/// count.
std::vector<Points> by_threads(const Points& points, const Scaling& scaling) {
  const auto adds_threads = [](const Points& part) { return varies(part, threads); };
  return is_weak(scaling) && std::ranges::any_of(split_by(points, ranks), adds_threads)
             ? split_by(points, threads)
             : split_if_ranks_vary(points, threads);
}

void add_series(const Scaling& scaling, Points points, std::vector<Series>& all) {
  if (!varies(points, resources) && !varies(points, ranks) && !varies(points, nodes)) return;
  if (is_weak(scaling) && !(varies(points, size) && varies(points, ranks))) return;
  // The address keeps ties in the order of the configurations.
  std::ranges::sort(points, {}, [](const Configuration* c) {
    return std::tuple(c->resources(), ranks(*c), nodes(*c), c);
  });
  const auto baseline =
      std::ranges::find_if(points, [](const Configuration* c) { return !c->scores.empty(); });
  if (baseline != points.end()) all.push_back({scaling.name, points, *baseline});
}

void add_all_series(const Scaling& scaling, const Points& alike, std::vector<Series>& all) {
  for (const Points& of_tuning : by_tuning(alike)) {
    for (const Points& of_threads : by_threads(of_tuning, scaling)) {
      for (const Points& points : split_if_ranks_vary(of_threads, ranks_per_node))
        add_series(scaling, points, all);
    }
  }
}

}  // namespace

Ratio ratio_of_medians(const std::vector<double>& numerator,
                       const std::vector<double>& denominator) {
  const double value = median(numerator) / median(denominator);
  const Ratio means = Ratio::of(numerator, denominator);
  if (std::isnan(means.low)) return {value, means.low, means.high};
  return {value, std::min(means.low, value), std::max(means.high, value)};
}

Ratio Series::speedup(const Configuration& point) const {
  const Ratio ratio = ratio_of_medians(point.scores, baseline->scores);
  return &point == baseline && !std::isnan(ratio.low) ? Ratio{1, 1, 1} : ratio;
}

double Series::ideal_speedup(const Configuration& point) const {
  return point.resources() / baseline->resources();
}

std::vector<Series> series_of(const std::vector<Configuration>& configurations) {
  Names scale = {"nodes", "ranks", "threads", "gpus", "grid", "local", "global", "cores"};
  for (const Description* benchmark : descriptions()) {
    scale.insert(scale.end(), {benchmark->size_column, benchmark->tuning_column});
  }
  std::vector<Series> all;
  for (const Scaling& scaling : scalings) {
    std::map<Fields, Points> families;
    for (const Configuration& c : configurations) {
      if (!applies(scaling, c)) continue;
      Fields key = without(c.settings, scale);
      put(key, "domain", value_of(c.settings, scaling.domain_column));
      put(key, "resource", c.resource_name());
      families[key].push_back(&c);
    }
    for (const auto& [key, family] : families) {
      for (const Points& of_work : by_fixed_work(family, scaling)) {
        for (const Points& of_cores : split_if_ranks_vary(of_work, cores))
          add_all_series(scaling, of_cores, all);
      }
    }
  }
  std::ranges::stable_sort(all, {}, &Series::baseline);
  return all;
}

}  // namespace assay::dataset
