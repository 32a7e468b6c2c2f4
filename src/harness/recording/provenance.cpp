#include "harness/recording/provenance.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cmath>
#include <ctime>
#include <map>

#include "base/files.hpp"
#include "base/times.hpp"
#include "base/version.hpp"
#include "harness/recording/bounded_gather.hpp"
#include "platform/comm/mpi_session.hpp"
#include "platform/machine/cpu_speed.hpp"

namespace assay {
namespace {

#ifdef __clang__
constexpr const char* compiler = "clang " __clang_version__;
#else
constexpr const char* compiler = "g++ " __VERSION__;
#endif

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json describe_caches(const std::vector<Cache>& caches) {
  std::map<std::pair<int, std::int64_t>, int> counts;
  for (const Cache& cache : caches) ++counts[{cache.level, cache.bytes}];
  Json kinds = Json::array();
  for (const auto& [kind, count] : counts) {
    kinds.push_back({{"level", kind.first}, {"bytes", kind.second}, {"count", count}});
  }
  return kinds;
}

Json describe_rank(const Placement& placement, int rank) {
  CpuList cpus;
  for (const CpuList& core : placement.cpus.cores)
    cpus.insert(cpus.end(), core.begin(), core.end());
  const std::vector<GpuInfo> gpus = placement.real_gpus();
  Json json = {
      {"rank", rank},
      {"host", placement.topology.host},
      {"cpus", format_cpu_list(placement.cpus.is_exclusive ? cpus : placement.topology.binding)},
      {"pinned", placement.pinned},
      {"gpu", gpus.empty() ? Json() : Json(gpus.front().uuid)}};
  if (!placement.mix.empty()) json["backend"] = placement.backend->name;
  return json;
}

void list_host(const Json& host, BoundedGather& hosts) {
  hosts.add(host, serialize({host["cpu_model"], host["cores"], host["os"]}), 0,
            without_keys(host, {"numa_nodes", "logical_cpus", "caches", "memory_limit_bytes"}));
}

void list_gpu(const Json& gpu, BoundedGather& gpus) {
  gpus.add(gpu, gpu["name"].get<std::string>() + gpu["driver"].get<std::string>(), 0,
           without_keys(gpu, {"compute_capability", "cache_bytes"}));
}

Json machine_with(const BoundedGather& hosts, const BoundedGather& gpus) {
  Json machine = Json::object();
  hosts.put(machine, "hosts");
  machine["gpu_count"] = gpus.count();
  gpus.put(machine, "gpus");
  return machine;
}

}  // namespace

Json describe_build() {
  return {{"name", "assay"},
          {"version", version()},
          {"commit", text_or_null(commit())},
          {"compiler", compiler},
          {"libraries", {{"mpi", mpi_library_version()}}}};
}

Json describe_host(const Topology& topology, const HostLimits& limits) {
  std::size_t logical_cpus = 0;
  for (const CpuList& core : topology.cores) logical_cpus += core.size();
  utsname system{};
  ::uname(&system);
  return {{"name", topology.host},
          {"os", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
          {"cpu_model", text_or_null(topology.cpu_model)},
          {"cpu_id", text_or_null(topology.cpu_id)},
          {"instruction_set", text_or_null(instruction_set())},
          {"clock_mhz", nominal_clock_mhz()},
          {"is_virtual", runs_in_virtual_machine()},
          {"sockets", topology.sockets},
          {"numa_nodes", topology.numa_nodes.size()},
          {"cores", topology.cores.size()},
          {"logical_cpus", logical_cpus},
          {"caches", describe_caches(topology.caches)},
          {"memory_bytes", static_cast<std::int64_t>(limits.physical_bytes)},
          {"memory_limit_bytes", static_cast<std::int64_t>(limits.total_bytes)}};
}

Json describe_gpu(const GpuInfo& gpu, const std::string& host) {
  Json entry = {{"host", host},
                {"index", gpu.index},
                {"name", gpu.name},
                {"uuid", gpu.uuid},
                {"pci_address", gpu.pci_address},
                {"compute_capability", gpu.compute_capability},
                {"driver", gpu.driver},
                {"memory_bytes", gpu.memory_bytes},
                {"cache_bytes", gpu.cache_bytes}};
  if (gpu.compute_units > 0) entry["compute_units"] = gpu.compute_units;
  return entry;
}

Json describe_card(const Sensor& sensor) {
  const SensorInfo info = sensor.info();
  const Card card = sensor.card();
  Json facts = {{"driver_release", text_or_null(info.driver)},
                {"power_limit_w", info.power_limit_w}};
  facts.update(Json(card.texts));
  facts.update(Json(card.counts));
  return facts;
}

Json describe_plan(const Placement& placement, int ranks, const MemoryNeed& need) {
  const bool has_gpu = placement.gpu_memory.total_bytes > 0;
  return {{"parameters",
           {{"backend", placement.backend_name()},
            {"threads", placement.threads},
            {"transport", placement.transport->name}}},
          {"decomposition",
           {{"ranks", ranks},
            {"nodes", placement.nodes},
            {"threads_per_rank", placement.threads},
            {"ranks_per_gpu", has_gpu ? Json(placement.gpu_memory.sharing_ranks) : Json()}}},
          {"memory",
           {{"host_need_bytes_per_rank", std::llround(need.host_bytes)},
            {"device_need_bytes_per_rank",
             placement.on_gpu() ? Json(std::llround(need.gpu_bytes)) : Json()}}}};
}

Json describe_memory_use(const Communicator& world, const Placement& placement) {
  const double device_bytes =
      world.sum(placement.on_gpu() ? static_cast<double>(placement.device->peak_bytes()) : 0);
  const bool has_gpus = placement.on_gpu() || !placement.mix.empty();
  return {{"host_bytes", std::llround(world.sum(peak_resident_bytes()))},
          {"device_bytes", has_gpus ? Json(std::llround(device_bytes)) : Json()}};
}

Json describe_slowest(const Communicator& world, const std::string& host, double time_s) {
  const int rank = world.first_with(!(time_s < world.max(time_s)));
  return {{"rank", rank}, {"host", world.broadcast(host, rank)}};
}

Json tags_json(const std::vector<std::string>& given) {
  Json tags = Json::object();
  for (const std::string& tag : given) {
    tags[tag.substr(0, tag.find('='))] = tag.substr(tag.find('=') + 1);
  }
  return tags;
}

Json new_own_record(const Communicator& world, const std::string& benchmark,
                    const RunOptions& options) {
  const std::string now = format_time(static_cast<double>(std::time(nullptr)));
  return new_record(benchmark, RunStatus::unverified,
                    {{"id", world.broadcast(unique_token())},
                     {"start_time", world.broadcast(now)},
                     {"wall_time_s", 0},
                     {"command", options.command},
                     {"tags", tags_json(options.tags)}},
                    describe_build());
}

Json open_record(const Communicator& world, const std::string& benchmark, const RunOptions& options,
                 const Placement& placement) {
  Json record = new_own_record(world, benchmark, options);
  Json& implementation = record["implementation"];
  implementation.update(
      {{"backend", placement.backend_name()}, {"transport", placement.transport->name}});
  Json& libraries = implementation["libraries"];
  if (!placement.gpus.empty()) libraries[placement.backend->name] = placement.gpus[0].runtime;
  // An OpenCL CPU device is a runtime on the hosts' processors, so it is recorded as a library.
  if (!placement.cpu_devices.empty()) libraries[keys::opencl_cpu_device] = placement.cpu_devices;
  if (const TransportKind& kind = *placement.transport; kind.version != nullptr) {
    libraries[kind.name] = kind.version();
  }
  return record;
}

Json describe_machine(const Communicator& world, const Placement& placement, bool takes_part,
                      bool reads_sensors) {
  const Topology& topology = placement.topology;
  BoundedGather hosts;
  BoundedGather gpus;
  BoundedGather ranks;
  if (takes_part && placement.is_first_on_node) {
    list_host(describe_host(topology, placement.limits), hosts);
  }
  const auto open_sensor = reads_sensors ? placement.backend->open_sensor : nullptr;
  for (const GpuInfo& gpu : placement.real_gpus()) {
    if (!takes_part || !placement.is_first_on_gpu) break;
    Json entry = describe_gpu(gpu, topology.host);
    if (const auto sensor = open_sensor != nullptr ? open_sensor(gpu) : nullptr) {
      entry.update(describe_card(*sensor));
    }
    list_gpu(entry, gpus);
  }
  if (takes_part) ranks.add(describe_rank(placement, world.rank()));
  gpus = gpus.gathered(world);
  Json machine = machine_with(hosts.gathered(world), gpus);
  machine["ranks"] = ranks.gathered(world).items();
  const std::string listed =
      world.broadcast(serialize(without_keys(machine, {"unlisted_hosts", "unlisted_gpus"})));
  return world.is_root() ? machine : Json::parse(listed);
}

Json joined_machine(const std::vector<Json>& parts) {
  BoundedGather hosts;
  BoundedGather gpus;
  for (const Json& part : parts) {
    for (const Json& host : part["hosts"]) list_host(host, hosts);
    for (const Json& gpu : part["gpus"]) list_gpu(gpu, gpus);
  }
  return machine_with(hosts, gpus);
}

}  // namespace assay
