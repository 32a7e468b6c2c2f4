#include "study/plan/planning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/sides.hpp"
#include "base/units.hpp"
#include "harness/benchmark.hpp"
#include "platform/backend/backend.hpp"
#include "record/keys.hpp"
#include "record/result_files.hpp"
#include "study/external/builds.hpp"
#include "study/external/programs.hpp"
#include "study/plan/conditions.hpp"
#include "study/plan/identity.hpp"
#include "study/run/current_job.hpp"
#include "study/run/launch.hpp"

namespace assay::study {
namespace {

// Finished runs correct the estimates that are derived from these round figures.
constexpr double process_start_s = 0.1;
constexpr double launcher_start_s = 0.5;
constexpr double gpu_or_cluster_start_s = 1.5;
constexpr double unplanned_s = 300;

/// The command of a point's dry run. The dry run has one rank, and learns of the others from
/// --grid.
Words dry_run_command(PointSpec point, const Site& site, const std::string& program) {
  if (point.ranks > 1 && !point.grid.empty()) point.flags["grid"] = sides_text(point.grid);
  // The plan is made for the usual GPU backend, because an external program's backend may be one on
  // which Assay cannot run this benchmark.
  if (names_gpus(point.flag("backend")) ? point.is_external()
                                        : !site.is_local() && wants_gpus(site, point)) {
    point.flags["backend"] = default_gpu_backend().name;
  }
  point.tags.clear();
  Words words = own_arguments(site, point);
  words.insert(words.begin(), program);
  words.insert(words.end(), {"--dry-run", "--json",
                             std::string(result_files::flag) + result_files::standard_output});
  return in_environment({}, point, words);
}

/// Whether a flag fixes the problem size. If not, the dry run sizes the problem to the memory of
/// the machine that plans.
bool has_fixed_size(const Point& point) {
  return std::ranges::any_of(benchmark_named(point.benchmark).study.size_flags,
                             [&](const std::string& key) { return point.flags.contains(key); });
}

double or_zero(double number) { return std::isnan(number) ? 0 : number; }

double asked_time_s(const Point& point, const Json& plan) {
  return or_zero(plan.is_null() ? std::strtod(point.flag("time").c_str(), nullptr)
                                : number_at(plan, keys::time_limit_s));
}

/// Estimates the point's time and memory. Returns how many seconds a healthy run may take in
/// addition to its --time.
double fill_in_estimate(Point& point, const Json& plan, const Site& site) {
  const bool on_gpu = names_gpus(plan["parameters"]["backend"]);
  const double ranks = point.ranks_per_node();
  // Without a fixed size, the dry run's single rank has planned with the memory of a whole node.
  const double share = has_fixed_size(point) || on_gpu ? 1 : 1 / ranks;
  const double threads = number_at(plan, "/parameters/threads") / (point.threads() > 0 ? 1 : ranks);
  const double host_bytes = share * number_at(plan, "/memory/host_need_bytes_per_rank");
  point.estimate.node_bytes = host_bytes * ranks;
  point.estimate.gpu_bytes = or_zero(number_at(plan, "/memory/device_need_bytes_per_rank"));

  const auto effort_of = benchmark_named(point.benchmark).study.cost_model;
  const CostModel cost_model = effort_of != nullptr ? effort_of(plan, share) : CostModel();
  const RankResources rank{.on_gpu = on_gpu,
                           .ranks = point.ranks,
                           .ranks_per_node = ranks,
                           .threads = threads,
                           .memory_bytes = on_gpu ? point.estimate.gpu_bytes : host_bytes,
                           .probes_peak = !point.flags.contains("no-telemetry")};
  const double start_s = on_gpu || !site.is_local() ? gpu_or_cluster_start_s
                         : point.ranks > 1          ? launcher_start_s
                                                    : process_start_s;
  const double rest_s = start_s + extra_time_s(cost_model, rank, asked_time_s(point, plan));
  point.estimate.time_s = asked_time_s(point, plan) + rest_s;
  // GPU models differ more in speed than CPU models do, so they get a wider margin.
  return cost_model.slowest * (on_gpu ? 2.5 : 1) * rest_s;
}

/// The parts of a dry run's plan that also hold for the real run. The rest may differ, because the
/// dry run has one rank on this machine.
Json certain_part(const Point& point, const Json& plan, const Site& site) {
  Json part = {{"decomposition", {{"ranks", point.ranks}, {"nodes", point.nodes}}}};
  if (point.threads() > 0) keys::threads_per_rank.set(part, point.threads());
  if (!point.grid.empty()) part["decomposition"]["grid"] = point.grid;
  if (plan.is_null()) return part;
  if (site.is_local() && point.ranks == 1) return plan;

  const bool knows_backend = site.is_local() || point.flag("backend", "auto") != "auto";
  part["implementation"] = plan.value("implementation", Json::object());
  if (knows_backend) keys::backend.set(part, plan["parameters"]["backend"]);
  if (!has_fixed_size(point)) return part;
  part["problem"] = plan["problem"];
  if (part["problem"].contains("cache_bytes")) part["problem"]["cache_bytes"] = nullptr;
  if (knows_backend && point.threads() > 0) part["parameters"] = plan["parameters"];
  return part;
}

/// The benchmark's own error message from a dry run that failed.
std::string dry_run_error(const CapturedOutput& output) {
  if (const auto fault = parse_error_file(output.out)) return *fault;
  return fmt::format("the dry run ended with {}: {}", output.exit.text(), output.err);
}

NodeResources node_resources(const Site& site, const NodeResources& here) {
  NodeResources node = site.is_local() ? here : NodeResources();
  if (site.cores_per_node > 0) node.cores = site.cores_per_node;
  if (!site.memory_per_node.empty())
    node.memory_bytes = MemoryAmount(site.memory_per_node).bytes(0);
  return node;
}

/// Gives a point its threads if the study leaves them to the site.
void choose_threads(Point& point, const Site& site, const NodeResources& node) {
  if (point.flags.contains("threads")) return;
  const bool is_held = point.max_ranks_per_node > 0;
  if (site.cores_per_node == 0) {
    // OMP_NUM_THREADS already gives every rank the same threads. A GPU run on a site with unknown
    // cores is left alone too, as its score does not depend on them.
    const bool has_variable = site.environment.contains("OMP_NUM_THREADS") ||
                              environment_variable("OMP_NUM_THREADS").has_value();
    if (!is_held || has_variable || (node.cores == 0 && wants_gpus(site, point))) return;
  }
  const int sharing_ranks = is_held ? point.max_ranks_per_node : point.ranks_per_node();
  point.flags["threads"] =
      std::to_string(std::max(1, static_cast<int>(node.cores) / sharing_ranks));
}

/// Gives a point the benchmark's default grid for CPUs, if that is where the point will run. On
/// this machine, only a dry run shows which backend is chosen.
void choose_grid(Point& point, const Site& site,
                 const std::function<const CapturedOutput&()>& dry_run) {
  const auto cpu_grid = benchmark_named(point.benchmark).study.default_cpu_grid;
  if (cpu_grid == nullptr || point.flags.contains("grid") || wants_gpus(site, point) ||
      cpu_grid(point.ranks) == point.grid) {
    return;
  }
  if (site.is_local()) {
    const CapturedOutput& output = dry_run();
    if (output.exit.code() == 0 && names_gpus(Json::parse(output.out)[0]["parameters"]["backend"]))
      return;
  }
  point.grid = cpu_grid(point.ranks);
}

/// The models of the GPUs in what `assay info --json` prints.
std::set<std::string> gpu_models(const CapturedOutput& info) {
  std::set<std::string> models;
  if (info.exit.code() != 0) return models;
  const Json inventory = Json::parse(info.out);
  Json lists = inventory.value("platforms", Json::object());
  lists["gpus"] = inventory["gpus"];
  for (const Json& list : lists) {
    for (const Json& gpu : list) models.insert(gpu["name"].get<std::string>());
  }
  return models;
}

/// Says which resource the site lacks for the point, or is empty if the site has all of them.
std::string missing_resource(const Point& point, const Json& plan, const CapturedOutput& output,
                             const Site& site, const NodeResources& node) {
  if (node.memory_bytes > 0 && point.estimate.node_bytes > node.memory_bytes) {
    return fmt::format("it needs {} on each node, which has {}",
                       format_bytes(point.estimate.node_bytes), format_bytes(node.memory_bytes));
  }
  const double cores = 1.0 * point.ranks_per_node() * std::max(1, point.threads());
  if (node.cores > 0 && cores > node.cores) {
    return fmt::format("it needs {} cores on each node, which has {}", cores, node.cores);
  }
  if (const double job_s = site.batch.time_s(); job_s > 0 && point.estimate.time_s > job_s) {
    return fmt::format("it takes about {}, and a job gets {}",
                       format_duration(point.estimate.time_s), format_duration(job_s));
  }
  if (benchmark_named(point.benchmark).study.needs_a_link && point.ranks == 1 &&
      !(site.is_local() ? plan.is_null() || names_gpus(plan["parameters"]["backend"])
                        : wants_gpus(site, point))) {
    return "one rank without a GPU has no link to test";
  }
  if (!site.is_local()) {
    const bool lacks_gpu = names_gpus(point.flag("backend")) && site.gpus_per_node == 0;
    return lacks_gpu ? "it needs a GPU, and the site file gives no gpus_per_node" : "";
  }
  if (plan.is_null() && !point.is_external()) return dry_run_error(output);
  if (point.nodes > 1 && !current_job(site) && site.launcher_options.empty()) {
    return "it needs several nodes, and no site file says where they are";
  }
  if (plan.is_null() || (point.is_external() && point.flag("backend") == any_gpu)) return {};
  const bool lacks_gpu =
      names_gpus(plan["parameters"]["backend"]) && plan["decomposition"]["ranks_per_gpu"].is_null();
  return lacks_gpu ? "it needs a GPU, and this machine has none that Assay can use" : "";
}

void resolve_or_refuse(Point& point, const Json& plan, const CapturedOutput& output,
                       const Site& site) {
  try {
    const bool has_input = !benchmark_named(point.benchmark).study.input_file.name.empty();
    if (plan.is_null() && has_input) throw InputError(dry_run_error(output));
    resolve_program(point, plan, site);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}: {}", point.origin, point.title(), error.what()));
  }
}

void warn_of_unused_flags(const Study& study, const Context& context) {
  std::map<std::string, std::set<std::string>> by_program;
  for (const Point& point : study.points) {
    for (const std::string& flag : point.unused_flags) by_program[point.program.name].insert(flag);
  }
  for (const auto& [name, flags] : by_program) {
    context.warn(fmt::format("'{}' runs without {}, for which its command has no placeholder", name,
                             fmt::join(flags, ", ")));
  }
}

}  // namespace

void plan_study(Study& study, const NodeResources& here, const Context& context) {
  PlanningOutputs outputs;
  plan_study(study, here, context, outputs);
}

void plan_study(Study& study, const NodeResources& here, const Context& context,
                PlanningOutputs& outputs) {
  const Site& site = study.site;
  const NodeResources node = node_resources(site, here);
  std::vector<Point> kept;
  const auto capture = [&](const Words& command) -> const CapturedOutput& {
    const auto [entry, is_new] = outputs.try_emplace(command);
    if (is_new) entry->second = context.supervisor.capture(command);
    return entry->second;
  };
  warn_of_unused_flags(study, context);
  for (Point& point : study.points) {
    choose_threads(point, site, node);
    const auto dry_run = [&]() -> const CapturedOutput& {
      return capture(dry_run_command(point, site, context.program));
    };
    choose_grid(point, site, dry_run);
    const CapturedOutput& output = dry_run();
    if (output.exit.code() == static_cast<int>(ExitStatus::bad_input)) {
      throw InputError(
          fmt::format("{}: {}: {}", point.origin, point.title(), dry_run_error(output)));
    }
    // A point that this machine cannot plan, such as a share of a GPU's memory, may still run on
    // the site's nodes.
    const Json plans = output.exit.code() == 0 ? Json::parse(output.out) : Json::array({nullptr});
    if (plans.size() != 1) {
      throw InputError(fmt::format("{}: {}: this is {} runs, and a point is one: use an axis",
                                   point.origin, point.title(), plans.size()));
    }
    const Json& plan = plans[0];
    const double asked_s = asked_time_s(point, plan);
    point.estimate.time_s = asked_s + unplanned_s;
    const double allowed_s =
        plan.is_null() ? CostModel().slowest * unplanned_s : fill_in_estimate(point, plan, site);
    if (point.is_external()) resolve_or_refuse(point, plan, output, site);
    point.estimate.plan =
        point.is_external() ? declared_part(point, plan) : certain_part(point, plan, site);
    point.identity.settings = resolved_settings(point, plan, site);
    point.identity.conditions = site_conditions(site, point);
    point.identity.conditions["threads"] =
        point.identity.settings.value("threads", nlohmann::json());
    if (site.is_local()) {
      nlohmann::json& hardware = point.identity.conditions["hardware"];
      hardware = {{"cpu", here.cpu_model}, {"cores", here.cores}};
      if (names_gpus(point.identity.settings.value("backend", ""))) {
        hardware["gpus"] = gpu_models(capture({context.program, "info", "--json"}));
      }
    }
    // The safety factor applies only to the estimated part of the time, and not to --time.
    if (point.timeout_s == 0) point.timeout_s = asked_s + allowed_s + 600;
    std::string reason = missing_resource(point, plan, output, site, node);
    if (reason.empty() && point.is_external() && point.program.build.empty() && site.is_local()) {
      const CapturedOutput& search =
          capture(in_environment(site, point, search_for(point.program.words[0])));
      if (search.exit.code() != 0) reason = search.err;
    }
    if (!reason.empty() && point.is_optional) continue;
    if (!reason.empty()) context.warn(fmt::format("{}: {}", point.title(), reason));
    kept.push_back(std::move(point));
  }
  if (kept.empty()) throw EnvironmentError("the site is too small for every point of the study");
  if (const auto left_out = std::ssize(study.points) - std::ssize(kept); left_out > 0) {
    context.warn(fmt::format("leaving out {}, which the site is too small for",
                             counted(left_out, "optional point")));
  }
  study.points = std::move(kept);
  require_distinct_builds(study);
}

void identify_points(Study& study, bool is_dry_run, const Context& context) {
  identify_programs(study, is_dry_run, context);
  std::map<Words, Json> plans;
  assign_identities(
      study, context.folder,
      [&](const PointSpec& point, const Site& on) {
        const auto [entry, is_new] = plans.try_emplace(dry_run_command(point, on, context.program));
        if (!is_new) return entry->second;
        const CapturedOutput output = context.supervisor.capture(entry->first);
        return entry->second = output.exit.code() == 0 ? Json::parse(output.out)[0] : Json();
      },
      context.warn);
}

}  // namespace assay::study
