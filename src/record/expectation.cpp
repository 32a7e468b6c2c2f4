#include "record/expectation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "record/expectation/devices.hpp"

namespace assay {
namespace {

/// The parallel efficiency that is assumed if several GPUs or nodes solve one large problem.
/// NVIDIA's published HPL results on 8 H100s are 89% of Assay's on one.
constexpr double max_parallel_efficiency = 0.9;

/// The size for each GPU at which communication takes half of the time, within a node and between
/// nodes. These fit the middles of the ranges that docs/predictions.md gives for 8 and 16 H100s.
double half_efficiency_size(const Workload& work) {
  static const std::map<std::string, std::array<double, 2>> sizes = {
      {"hpcg", {60, 100}}, {"hpl", {22400, 26700}}, {"hpl-mxp", {23100, 36300}}};
  return sizes.at(work.benchmark)[work.nodes > 1 ? 1 : 0];
}

double parallel_efficiency(const Workload& work) {
  if (!work.on_gpus) return max_parallel_efficiency;
  const double exposed = std::pow(half_efficiency_size(work) / work.size, 2);
  return std::fmin(max_parallel_efficiency, 1 / (1 + exposed));
}

/// The entries of a list in `machine`, with those that a large job's record abbreviates.
std::vector<const Json*> machine_entries(const Json& record, const std::string& list) {
  std::vector<const Json*> entries;
  for (const std::string& name : {list, "unlisted_" + list}) {
    const Json::json_pointer place("/machine/" + name);
    if (!record.contains(place)) continue;
    for (const Json& entry : record[place]) entries.push_back(&entry);
  }
  return entries;
}

/// Combines the devices' expectations. The slowest device sets the pace of all, unless the devices
/// run independently. Whatever is unknown of one device is unknown of the run.
Expectation of_all_devices(const std::vector<Expectation>& devices, bool are_independent) {
  Expectation all = devices.front();
  const auto join = [&](double a, double b) {
    return are_independent || std::isnan(a + b) ? a + b : std::min(a, b);
  };
  for (auto device = devices.begin() + 1; device != devices.end(); ++device) {
    if (std::isnan(all.rate)) return all;
    if (std::isnan(device->rate)) return *device;
    if (!device->has_floor()) all.drop_floor(device->why_no_floor);
    if (device->source != all.source) all.source = "derived from several models of device";
    all.basis = std::min(all.basis, device->basis);
    all.rate = join(all.rate, device->rate);
    all.floor = join(all.floor, device->floor);
    all.large_problem_rate = join(all.large_problem_rate, device->large_problem_rate);
  }
  if (are_independent) all *= 1.0 / static_cast<double>(devices.size());
  return all;
}

}  // namespace

const char* Expectation::basis_name() const {
  return std::array{"unknown", "derived", "measured"}[static_cast<int>(basis)];
}

Expectation Expectation::unknown(std::string reason, bool is_model_unknown) {
  return {.why_no_floor = std::move(reason), .is_model_unknown = is_model_unknown};
}

void Expectation::drop_floor(const std::string& reason) {
  floor = no_figure;
  if (why_no_floor.empty()) why_no_floor = reason;
}

Expectation& Expectation::operator*=(double factor) {
  rate *= factor;
  floor *= factor;
  large_problem_rate *= factor;
  return *this;
}

Expectations::Expectations(const Json& record, const HardwareTable& table)
    : table_(table), workload_(workload_of_record(record)), gpus_(machine_entries(record, "gpus")) {
  for (const Json* gpu : gpus_) gpus_by_uuid_[text_or_empty(*gpu, "/uuid")] = gpu;
  for (const Json* host : machine_entries(record, "hosts")) {
    hosts_[text_or_empty(*host, "/name")] = host;
  }
}

Expectation Expectations::with_settings(Expectation expectation) const {
  if (!workload_.why_incomparable.empty()) return Expectation::unknown(workload_.why_incomparable);
  if (std::isnan(expectation.rate)) return expectation;
  if (expectation.is_of_a_larger_problem) expectation.source += " for a large problem";
  expectation *= workload_.credited_share;
  if (workload_.is_other_program) expectation.drop_floor("another program made the run");
  for (const Cause& handicap : workload_.handicaps) expectation.drop_floor(handicap.message);
  return expectation;
}

Expectation Expectations::of_gpu(const Json& gpu, const std::string& link_test) const {
  const GpuModel* model = table_.gpu_of(gpu);
  const std::string name = text_or_empty(gpu, "/name");
  if (model == nullptr) {
    const bool is_part = table_.gpu(name) != nullptr || name.find(" MIG ") != std::string::npos;
    return Expectation::unknown(
        name.empty() ? "the record does not name the GPU's model"
        : is_part
            ? fmt::format("the hardware table has no figures for a partition of a GPU ({})", name)
            : fmt::format("the GPU model '{}' is not in the hardware table", name),
        true);
  }
  return with_settings(link_test.empty()
                           ? gpu_expectation(workload_, *model, table_.reference_gpu())
                           : link_expectation(workload_, *model, gpu, link_test));
}

Expectation Expectations::of_host(const Json& host) const {
  return with_settings(cpu_expectation(workload_, table_.cpu_of(host), host));
}

Expectation Expectations::of_score() const {
  const Workload& work = workload_;
  const bool is_links = work.benchmark == "links";
  if (is_links && work.nodes > 1 && work.link_test != "host" && work.link_test != "peer") {
    return with_settings(network_expectation(work));
  }
  if (is_links && !work.on_gpus) {
    return Expectation::unknown(
        "the hardware table has no rates for messages through shared memory");
  }
  std::vector<Expectation> devices;
  if (work.on_gpus) {
    for (const Json* gpu : gpus_) devices.push_back(of_gpu(*gpu, work.link_test));
  } else {
    for (const auto& [name, host] : hosts_) devices.push_back(of_host(*host));
  }
  if (devices.empty()) return Expectation::unknown("the record does not name its hardware", true);
  Expectation all = of_all_devices(devices, work.has_independent_devices());
  if (is_links || std::isnan(all.rate) || work.devices() == 1) return all;
  all *= work.devices();
  if (!work.shares_one_problem()) return all;
  // Only a large problem hides the communication, whose cost has not been measured.
  if (all.rate < 0.9 * all.large_problem_rate) all.drop_floor(too_small_to_judge);
  if (work.nodes > 1) all.drop_floor("the rate depends on the network between the nodes");
  for (const Json* gpu : gpus_) {
    const GpuModel* model = table_.gpu_of(*gpu);
    if (model == nullptr || std::isnan(model->gpu_link_gbyte_per_s)) {
      all.drop_floor("the rate depends on how the GPUs are connected");
    }
  }
  const double efficiency =
      all.is_of_a_larger_problem ? max_parallel_efficiency : parallel_efficiency(work);
  const double large_problem_rate = max_parallel_efficiency * all.large_problem_rate;
  all *= efficiency;
  all.large_problem_rate = large_problem_rate;
  all.basis = Expectation::Basis::derived;
  all.source += fmt::format(", at a parallel efficiency of {:.0f}%", 100 * efficiency);
  return all;
}

Expectation Expectations::of_device(const std::string& host, const std::string& gpu_uuid) const {
  if (workload_.on_gpus) return of_link(gpu_uuid, "");
  if (!hosts_.contains(host))
    return Expectation::unknown("the record does not describe the host", true);
  Expectation expectation = of_host(*hosts_.at(host));
  return expectation *= workload_.nodes / workload_.ranks;
}

Expectation Expectations::of_link(const std::string& gpu_uuid, const std::string& test) const {
  const auto gpu = gpus_by_uuid_.find(gpu_uuid);
  return of_gpu(gpu != gpus_by_uuid_.end() ? *gpu->second : Json::object(), test);
}

double peak_gflop_per_s(const Json& record, const HardwareTable& table) {
  const Workload work = workload_of_record(record);
  const std::vector<const Json*> entries = machine_entries(record, work.on_gpus ? "gpus" : "hosts");
  double sum = 0;
  for (const Json* entry : entries) {
    if (work.on_gpus) {
      const GpuModel* model = table.gpu_of(*entry);
      sum += model != nullptr ? model->peak("fp64") : no_figure;
    } else {
      const CpuModel model = table.cpu_of(*entry);
      sum += model.is_assumed ? no_figure : work.cores_on(*entry) * model.core_peak_gflop_per_s();
    }
  }
  return entries.empty() ? no_figure : sum * work.devices() / static_cast<double>(entries.size());
}

}  // namespace assay
