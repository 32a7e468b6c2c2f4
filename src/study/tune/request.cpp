#include "study/tune/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/backend_names.hpp"
#include "base/units.hpp"
#include "results/statistics/tuning.hpp"
#include "study/spec/expand.hpp"

namespace assay::tune {
namespace {

/// The --time of each run, unless the user gives one. More trials say more than longer ones do.
constexpr double run_time_s = 0.5;

int items_in(const std::string& list, char separator) {
  return 1 + static_cast<int>(std::ranges::count(list, separator));
}

/// The ranks that the user's flags imply, if they do.
std::optional<int> implied_ranks(const Request& request) {
  const FlagValues& flags = request.flags;
  if (flags.contains("grid")) {
    const Sides grid =
        parse_sides("--grid", flags.at("grid"), request.benchmark.study.default_grid(1, {}).size());
    const double ranks = std::reduce(grid.begin(), grid.end(), 1.0, std::multiplies());
    if (request.ranks && *request.ranks != ranks) {
      throw InputError(fmt::format("--grid {} is for {:.0f} ranks, and --ranks gives {}",
                                   flags.at("grid"), ranks, *request.ranks));
    }
    return parse_count("the ranks of --grid", fmt::format("{:.0f}", ranks), max_side);
  }
  if (request.ranks) return request.ranks;
  for (const char* flag : {"gpu-affinity", "cpu-affinity", "mem-affinity", "ucx-affinity"}) {
    if (flags.contains(flag)) return request.nodes * items_in(flags.at(flag), ':');
  }
  return std::nullopt;
}

/// The GPUs that runs with this backend find, by what `assay info --json` prints.
int gpus_in(const study::CapturedOutput& info, bool may_be_any) {
  if (info.exit.code() != 0) return 0;
  const Json inventory = Json::parse(info.out);
  auto count = std::ssize(inventory.at("gpus"));
  for (const Json& devices : inventory.value("platforms", Json::object())) {
    if (count > 0 || !may_be_any) break;
    count = std::ranges::count_if(devices, [](const Json& one) { return one["type"] == "GPU"; });
  }
  return static_cast<int>(count);
}

/// The default has one rank for each GPU of a node, or else one rank on each node.
int default_ranks_per_node(const Request& request, const study::Context& context,
                           study::PlanningOutputs& outputs) {
  const study::PointSpec point{.flags = request.flags};
  const std::string backend = point.flag("backend", "auto");
  if (backend != "auto" && !names_gpus(backend)) return 1;
  if (point.flags.contains("device")) return items_in(point.flag("device"), ',');
  const int asked = std::stoi(point.flag("gpus-per-node", "0"));
  if (asked > 0) return asked;
  if (request.site.gpus_per_node > 0 || !request.site.is_local()) {
    return std::max(1, request.site.gpus_per_node);
  }
  const study::Words command = {context.program, "info", "--json"};
  outputs[command] = context.supervisor.capture(command);
  return std::max(1, gpus_in(outputs[command], backend != "auto"));
}

}  // namespace

Task task_of(const Request& request, const study::Context& context,
             study::PlanningOutputs& outputs) {
  Task task{request.benchmark, request.flags, request.nodes};
  for (const char* tag : {dataset::memory_share_tag, dataset::finalist_tag}) {
    if (request.tags.contains(tag))
      throw InputError(fmt::format("the search sets the tag '{}' itself", tag));
  }
  if (task.flags.contains("dat")) {
    throw InputError(
        "--dat would fix the settings that are to be searched: give those that must "
        "stay fixed as flags");
  }
  if (task.flags.contains("backend") && task.flags["backend"].ends_with(beside_cpus)) {
    throw InputError(
        fmt::format("--backend {} cannot be tuned, as such a run chooses its own grid "
                    "and sizes: tune the GPUs alone",
                    task.flags["backend"]));
  }
  const std::optional<int> ranks = implied_ranks(request);
  task.has_fixed_ranks = ranks.has_value();
  task.ranks = ranks ? *ranks : task.nodes * default_ranks_per_node(request, context, outputs);
  if (task.ranks % task.nodes != 0) {
    throw InputError(fmt::format("{} cannot be spread evenly over {} nodes",
                                 counted(task.ranks, "rank"), task.nodes));
  }
  const study::Site& site = request.site;
  const bool has_variable =
      site.environment.contains("OMP_NUM_THREADS") || environment_variable("OMP_NUM_THREADS");
  // As in any study, a site's cores override the variable.
  task.has_fixed_threads =
      task.flags.contains("threads") || (has_variable && site.cores_per_node == 0);
  task.cores = site.cores_per_node > 0 || !site.is_local() ? site.cores_per_node
                                                           : static_cast<int>(request.here.cores);
  return task;
}

Json experiment_of(const Request& request, const Candidate& candidate) {
  Json parameters = Json::object();
  for (const FlagValues* flags : {&request.flags, &candidate.flags}) {
    for (const auto& [name, value] : *flags)
      parameters[name] = value.empty() ? Json(true) : Json(value);
  }
  return {{"benchmark", request.benchmark.description.name},
          {"nodes", request.nodes},
          {"ranks", candidate.ranks},
          {"parameters", parameters},
          {"tags", request.tags}};
}

Json experiment_of(const Request& request, const Run& run) {
  Json experiment = experiment_of(request, run.candidate);
  experiment["name"] = run.experiment;
  experiment["parameters"]["no-telemetry"] = true;
  if (request.benchmark.study.tuning->default_time_s > 0) {
    experiment["parameters"].emplace("time", run_time_s);
  }
  if (run.candidate.memory_share > 0) {
    experiment["tags"].emplace(dataset::memory_share_tag,
                               fmt::format("{:.3g}", 100 * run.candidate.memory_share));
  }
  if (run.candidate.is_default_finalist) {
    experiment["tags"].emplace(dataset::finalist_tag, dataset::default_finalist);
  }
  return experiment;
}

study::Study planned_study(const Request& request, const Run& run, study::Context context,
                           study::PlanningOutputs& outputs,
                           const std::function<void(const std::string&)>& warn) {
  study::Study single{.name = request.study_name(), .site = request.site};
  single.points =
      study::expand_experiment(experiment_of(request, run), request.site, request.catalog);
  // The planner's messages begin with the point's origin and title, which the user never wrote.
  const auto cause_in = [&](const std::string& message) {
    const std::string title = single.points.front().title() + ": ";
    const std::size_t start = message.find(title);
    return start != std::string::npos ? message.substr(start + title.size()) : message;
  };
  context.warn = [&](const std::string& message) { warn(cause_in(message)); };
  try {
    study::plan_study(single, request.here, context, outputs);
  } catch (const InputError& error) {
    throw InputError(cause_in(error.what()));
  }
  return single;
}

}  // namespace assay::tune
