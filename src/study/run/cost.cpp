#include "study/run/cost.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "base/backend_names.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "harness/benchmark.hpp"
#include "record/keys.hpp"
#include "results/dataset/recorded_run.hpp"
#include "results/tables/subtables.hpp"
#include "study/run/current_job.hpp"
#include "study/run/launch.hpp"

namespace assay::study {
namespace {

/// Whether the site's runs get their nodes from a scheduler.
bool is_scheduled(const Site& site) {
  return site.submits() || !site.the_launcher().scheduler.empty();
}

/// What a run holds, on all of its nodes together.
struct Holding {
  double nodes = 0;
  double cores = 0;
  double gpus = 0;
  bool lacks_cores = false;

  /// A scheduler allocates all cores and GPUs of an exclusive job's nodes, however few the job
  /// uses. A job that asks for no GPU is taken to get nodes without GPUs, unless the site sends it
  /// to the GPU nodes by name.
  void take_whole_nodes(const Site& site, double cores_per_node) {
    lacks_cores = cores_per_node == 0;
    if (!lacks_cores) cores = nodes * cores_per_node;
    const BatchOptions& batch = site.batch;
    const bool names_gpu_nodes =
        batch.gpu_partition.empty() ? !site.hosts.empty() : batch.gpu_partition == batch.partition;
    if (gpus > 0 || names_gpu_nodes) gpus = std::max(gpus, nodes * site.gpus_per_node);
  }

  Cost for_time(double time_s) const {
    const double hours = time_s / 3600;
    return {nodes * hours, cores * hours, gpus * hours, lacks_cores};
  }
};

/// The cores and GPUs of this machine, for runs that take all that they find.
class LocalResources {
 public:
  explicit LocalResources(const Context& context) : context_(context) {}

  /// 0 if the number is unknown.
  double cores() { return std::fmax(0, number_at(inventory(), "/host/cores")); }
  double gpus() {
    // An OpenCL platform may list the same cards again.
    auto count = std::ssize(inventory().value("gpus", Json::array()));
    for (const Json& devices : inventory().value("platforms", Json::object())) {
      const auto is_gpu = [](const Json& device) { return device["type"] != "CPU"; };
      count = std::max(count, std::count_if(devices.begin(), devices.end(), is_gpu));
    }
    return static_cast<double>(count);
  }

 private:
  const Json& inventory() {
    if (!inventory_) {
      const CapturedOutput info = context_.supervisor.capture({context_.program, "info", "--json"});
      inventory_ = info.exit.code() == 0 ? Json::parse(info.out) : Json::object();
    }
    return *inventory_;
  }

  const Context& context_;
  std::optional<Json> inventory_;
};

bool has_whole_nodes(const Site& site) { return is_scheduled(site) && site.batch.exclusive; }

Holding planned_holding(const Site& site, const Point& point, LocalResources& here) {
  const double nodes = point.nodes;
  const Json plan(point.estimate.plan);
  const double threads = std::fmax(point.threads(), number_at(plan, keys::threads_per_rank));
  Holding held{nodes, point.ranks * std::max(1.0, threads), nodes * request_of(site, point).gpus};
  if (has_whole_nodes(site)) held.take_whole_nodes(site, site.cores_per_node);
  if (!is_scheduled(site) && threads == 0) {
    // Ranks without a number of threads share all cores of their node.
    const double cores = site.is_local() ? here.cores() : 0;
    held.lacks_cores = cores == 0;
    held.cores = std::max(held.cores, nodes * cores);
  }
  // On this machine, the point's dry run has shown which backend is chosen.
  if (site.is_local() && site.gpus_per_node == 0 &&
      names_gpus(text_or_empty(Json(point.identity.settings), "/backend"))) {
    const bool takes_all =
        benchmark_named(point.benchmark).gpu_use == GpuUse::all && !point.flags.contains("device");
    held.gpus =
        nodes * (takes_all ? here.gpus() : std::min<double>(here.gpus(), point.ranks_per_node()));
  }
  return held;
}

/// The site as it was for a point that the study has replaced, as far as the cost depends on it.
Site former_site(const Site& today, const Point& point) {
  if (!point.identity.conditions.contains("site")) return today;
  const nlohmann::json& then = point.identity.conditions["site"];
  Site site = then.value("launcher", "auto") == today.launcher ? today : Site();
  site.scheduler = then.value("scheduler", Site().scheduler);
  site.cores_per_node = then.value("cores_per_node", 0);
  site.gpus_per_node = then.value("gpus_per_node", 0);
  site.batch.exclusive = then.value("exclusive", true);
  (wants_gpus(site, point) ? site.batch.gpu_partition : site.batch.partition) =
      then.value("partition", "");
  return site;
}

/// `point` is null if the folder does not remember the record's point.
Holding recorded_holding(const Site& site, const Point* point, const dataset::RecordedRun& run,
                         dataset::Node record) {
  const auto known_or = [&](const char* column, double otherwise) {
    return run[column].is_number() ? run[column].get<double>() : otherwise;
  };
  const double nodes = known_or("nodes", 1);
  const double ranks = known_or("ranks", 1);
  // A run that has crashed may not have described its GPUs, and a job holds those that it asked
  // for.
  const double asked_gpus = point != nullptr ? nodes * request_of(site, *point).gpus : 0;
  const double gpus = known_or("gpus", asked_gpus);
  Holding held{nodes, ranks * known_or("threads", 1),
               is_scheduled(site) ? std::max(gpus, asked_gpus) : gpus, run["threads"].is_null()};
  if (!has_whole_nodes(site)) return held;
  double cores = site.cores_per_node;
  for (const dataset::Node host : record["machine"].all_of("hosts")) {
    if (cores == 0 && host["cores"].value().is_number()) cores = host["cores"].value();
  }
  held.take_whole_nodes(site, cores);
  return held;
}

/// The sums of some costs, for each experiment and partition.
class CostSums {
 public:
  struct Row {
    std::string experiment;
    std::string partition;
    int runs = 0;
    std::vector<Cost> costs;

    void add(int more_runs, const std::vector<Cost>& more) {
      runs += more_runs;
      costs.resize(more.size());
      for (std::size_t i = 0; i < more.size(); ++i) costs[i] += more[i];
    }
  };

  /// `kinds` names the costs that each run has. The rows keep the order of the study's experiments.
  CostSums(const Study& study, Words kinds) : kinds_(std::move(kinds)) {
    total_.costs.resize(kinds_.size());
    for (const Point& point : study.points) order_.try_emplace(point.experiment, order_.size());
  }

  void add(const std::string& experiment, const std::string& partition,
           const std::vector<Cost>& costs) {
    const std::size_t place = order_.try_emplace(experiment, order_.size()).first->second;
    rows_.try_emplace({place, partition}, Row{experiment, partition}).first->second.add(1, costs);
    partitions_.try_emplace(partition, Row{"Total", partition}).first->second.add(1, costs);
    total_.add(1, costs);
  }

  const auto& rows() const { return rows_; }
  const Row& total() const { return total_; }

  Words lines() const {
    dataset::Subtable table{.lines = {{"", "", ""}, {"Experiment", "Partition", "Runs"}},
                            .is_numeric = {false, false, true}};
    for (const char* unit : {"core-hours", "GPU-hours"}) {
      for (const std::string& kind : kinds_) {
        table.lines[0].push_back(kind);
        table.lines[1].emplace_back(unit);
        table.is_numeric.push_back(true);
      }
    }
    const auto add_line = [&](const Row& row) {
      Words& cells = table.lines.emplace_back(Words{
          row.experiment, row.partition.empty() ? "-" : row.partition, std::to_string(row.runs)});
      for (const Cost& cost : row.costs)
        cells.push_back((cost.lacks_cores ? ">=" : "") + hours_text(cost.core_hours));
      for (const Cost& cost : row.costs) cells.push_back(hours_text(cost.gpu_hours));
    };
    for (const auto& [key, row] : rows_) add_line(row);
    // Partitions are often charged to separate allocations.
    if (partitions_.size() > 1) {
      for (const auto& [name, row] : partitions_) add_line(row);
    }
    if (rows_.size() != 1)
      add_line({"Total", partitions_.size() > 1 ? "all" : "", total_.runs, total_.costs});
    return dataset::aligned(
        std::move(table), [](std::string_view text) { return dataset::escaped(text, {}); }, "  ");
  }

 private:
  Words kinds_;
  std::map<std::string, std::size_t> order_;
  std::map<std::pair<std::size_t, std::string>, Row> rows_;
  std::map<std::string, Row> partitions_;
  Row total_;
};

/// What a reader of the plan's table must know to trust its figures.
Words assumptions_of(const Study& study, const CostPlan& plan, bool lacks_cores) {
  Words notes;
  if (plan.has_requests) {
    notes.emplace_back(study.site.batch.exclusive
                           ? "Requested is the cost of reaching every time limit. An exclusive job "
                             "counts all cores and GPUs of its nodes."
                           : "Requested is the cost of reaching every time limit.");
    if (!study.site.batch.time.empty() && study.site.batch.time_s() == 0) {
      notes.emplace_back(
          "The site's time is zero, so the table counts Assay's default limits. Slurm's jobs then "
          "have no limit, and may cost more.");
    }
  }
  if (lacks_cores) {
    notes.emplace_back(
        "A figure with >= counts only the ranks' threads, because the site file gives no "
        "cores_per_node.");
  }
  std::set<const Point*> open_ended;
  for (const PlannedCost& cost : plan.runs) {
    const Point* point = cost.run.point;
    if (point->max_trials > std::max(point->trials, cost.run.trial)) open_ended.insert(point);
  }
  if (!open_ended.empty()) {
    notes.push_back(fmt::format("Expected leaves out the trials that 'until' may add to {}.",
                                counted(std::ssize(open_ended), "point")));
  }
  const auto overruns = [](const PlannedCost& cost) {
    return cost.expected.node_hours > cost.requested.node_hours;
  };
  if (plan.has_requests && std::ranges::any_of(plan.runs, overruns)) {
    notes.emplace_back(
        "Some jobs should reach the site's time limit. Their remaining runs need further jobs, "
        "which are not counted as requested.");
  }
  return notes;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  node_hours += other.node_hours;
  core_hours += other.core_hours;
  gpu_hours += other.gpu_hours;
  lacks_cores = lacks_cores || other.lacks_cores;
  return *this;
}

Json Cost::json() const {
  return {{"node_hours", node_hours},
          {"core_hours", lacks_cores ? Json() : Json(core_hours)},
          {"gpu_hours", gpu_hours}};
}

std::string hours_text(double hours) {
  // The factor makes 9.996 come out as 10.0.
  const int decimals = hours > 0 ? 2 - static_cast<int>(std::floor(std::log10(1.0005 * hours))) : 0;
  return fmt::format("{:.{}f}", hours, std::clamp(decimals, 0, 9));
}

CostPlan plan_cost(const Study& study, const Progress& progress, const Context& context) {
  const Site& site = study.site;
  CostPlan plan{.has_requests = site.submits() || (is_scheduled(site) && !current_job(site))};
  LocalResources here(context);
  std::map<const Point*, Holding> holdings;
  const auto add = [&](const Trial& run, double time_s, double limit_s) {
    const auto [held, is_new] = holdings.try_emplace(run.point);
    if (is_new) held->second = planned_holding(site, *run.point, here);
    plan.runs.push_back({run, time_s, held->second.for_time(time_s),
                         plan.has_requests ? held->second.for_time(limit_s) : Cost()});
  };
  if (site.submits()) {
    plan.jobs = batches(study, progress.missing(), progress);
    for (const Batch& job : plan.jobs) {
      // Runs of several experiments may share a job. They divide its limit as they divide its time.
      const double job_s = progress.time_s(job.runs);
      for (const Trial& run : job.runs) {
        const double time_s = (1 + run.point->warmup) * progress.time_s(*run.point);
        add(run, time_s,
            job.limit_s * (job_s > 0 ? time_s / job_s : 1 / static_cast<double>(job.runs.size())));
      }
    }
    return plan;
  }
  for (const Trial& run : progress.missing()) {
    // A point warms up before its first run, and the launcher asks for nodes at every start.
    const Point& point = *run.point;
    const int starts = 1 + (holdings.contains(&point) ? 0 : point.warmup);
    add(run, starts * progress.time_s(point),
        starts * time_limit_s(site, point.estimate.time_s, point.timeout_s));
  }
  return plan;
}

std::string cost_table(const Study& study, const CostPlan& plan) {
  if (plan.runs.empty()) return {};
  CostSums sums(study, plan.has_requests ? Words{"expected", "requested"} : Words{"expected"});
  for (const PlannedCost& cost : plan.runs) {
    std::vector<Cost> costs = {cost.expected};
    if (plan.has_requests) costs.push_back(cost.requested);
    const Point& point = *cost.run.point;
    sums.add(point.experiment, request_of(study.site, point).partition, costs);
  }
  std::string text;
  for (const Words& lines :
       {sums.lines(), assumptions_of(study, plan, sums.total().costs[0].lacks_cores)}) {
    for (const std::string& line : lines) text += "# " + line + '\n';
  }
  return text;
}

SpendingReader::SpendingReader(const Study& study) : study_(study), site_(study.site) {
  site_.hosts.resize(std::min<std::size_t>(1, site_.hosts.size()));
  site_.groups.clear();
  for (const Point& point : study.former_points) points_[point.identity.name] = {&point, true};
  for (const Point& point : study.points) points_[point.identity.name] = {&point, false};
}

void SpendingReader::add(const std::filesystem::path& file, const dataset::RecordedRun& run,
                         dataset::Node record) {
  std::optional<SpentRun>& spent = runs_[file.filename()];
  if (!run["wall_time_s"].is_number()) return;
  const double wall_s = run["wall_time_s"];
  const auto [point, is_former] = points_[Folder::point_name_of(file)];
  const Site site = is_former ? former_site(site_, *point) : site_;
  const Holding held = recorded_holding(site, point, run, record);
  spent = {dataset::exact_text(run["experiment"]),
           point != nullptr ? request_of(site, *point).partition
                            : site.batch.partition_for(held.gpus > 0),
           held.for_time(wall_s),
           // A run that was lost with its node has left only the record that it began with.
           wall_s > 0 || run["job_id"].is_null()};
}

Spending SpendingReader::finish(const Folder& folder) {
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder.root())) {
    if (Folder::point_name_of(file).empty() || runs_.contains(file.filename())) continue;
    try {
      const dataset::Document record(read_file(file));
      add(file, dataset::read_run(record.root()), record.root());
    } catch (const Json::exception&) {
      runs_.try_emplace(file.filename());
    } catch (const InputError&) {
      runs_.try_emplace(file.filename());
    }
  }
  CostSums sums(study_, {"spent"});
  int untimed = 0;
  for (const auto& [name, run] : runs_) {
    if (run) sums.add(run->experiment, run->partition, {run->cost});
    if (!run || !run->is_timed) ++untimed;
  }
  Spending spending{.json = sums.total().costs[0].json()};
  spending.json.update({{"untimed_runs", untimed}, {"experiments", Json::array()}});
  for (const auto& [key, row] : sums.rows()) {
    Json entry = {{"experiment", row.experiment},
                  {"partition", row.partition.empty() ? Json() : Json(row.partition)},
                  {"runs", row.runs}};
    entry.update(row.costs[0].json());
    spending.json["experiments"].push_back(std::move(entry));
  }
  for (const std::string& line : sums.rows().empty() ? Words() : sums.lines())
    spending.text += line + '\n';
  if (untimed > 0) {
    spending.text +=
        fmt::format("The time of {} is unknown, and is not counted\n", counted(untimed, "run"));
  }
  return spending;
}

}  // namespace assay::study
