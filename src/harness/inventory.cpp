#include "harness/inventory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/units.hpp"
#include "comm/nccl_transport.hpp"
#include "device/cpu/blas.hpp"
#include "device/cpu/cpu_device.hpp"
#include "harness/gpu_choice.hpp"
#include "harness/provenance.hpp"
#include "harness/summary.hpp"
#include "machine/sensor.hpp"

namespace assay {
namespace {

/// Runs a step that this machine may not allow, and notes why it does not.
template <class Step>
void attempt(Json& inventory, const char* name, Step step) {
  try {
    step();
  } catch (const EnvironmentError& error) {
    inventory["unavailable"][name] = error.what();
  }
}

Json bytes_or_null(double bytes) { return std::isinf(bytes) ? Json() : Json(std::llround(bytes)); }

void add_gpus(Json& inventory, const std::string& host) {
  Json& build = inventory["build"];
  build["cuda"] = cuda_driver().built_for();
  for (const GpuInfo& gpu : usable_gpus(cuda_driver(), {})) {
    Json entry = describe_gpu(gpu, host);
    if (const auto sensor = open_gpu_sensor(gpu.uuid)) {
      entry["driver_release"] = sensor->info().driver;
      entry["power_limit_w"] = sensor->info().power_limit_w;
      entry["temperature_c"] = sensor->read().gauges[gauge::temperature];
      if (build["telemetry"].empty()) build["telemetry"].push_back("nvml");
    }
    inventory["gpus"].push_back(entry);
  }
  build["backends"].push_back("cuda");
}

void add_nccl(Json& build) {
  build["libraries"]["nccl"] = nccl_version();
  build["transports"].push_back("nccl");
}

std::string text_at(const Json& json, const char* key) {
  const Json value = json.value(key, Json());
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "unknown" : value.dump();
}

std::string bytes_at(const Json& json, const char* pointer) {
  return format_bytes(number_at(json, pointer));
}

std::string joined(const Json& names) {
  if (names.empty()) return "none";
  return fmt::format("{}", fmt::join(names.get<std::vector<std::string>>(), ", "));
}

std::string host_text(const Json& inventory) {
  const Json& host = inventory["host"];
  const Json& limits = inventory["limits"];
  std::string text = fmt::format("{} ({})", text_at(host, "name"), text_at(host, "os"));
  text += titled_line(
      "cpu",
      fmt::format("{}: {}, {}, {}", text_at(host, "cpu_model"), counted(host["sockets"], "socket"),
                  counted(host["cores"], "core"), counted(host["logical_cpus"], "logical CPU")));
  text += titled_line("", "this process may use CPUs " + text_at(limits, "cpus"));
  if (const double quota = number_at(limits, "/cpu_quota"); std::isfinite(quota)) {
    text += fmt::format(", for {:g} cores' time", quota);
  }
  for (const Json& cache : host["caches"]) {
    text += titled_line(fmt::format("L{} cache", text_at(cache, "level")),
                        text_at(cache, "count") + " x " + bytes_at(cache, "/bytes"));
  }
  for (const Json& node : inventory["numa_nodes"]) {
    text += titled_line("NUMA " + text_at(node, "index"),
                        bytes_at(node, "/memory_bytes") + ", CPUs " + text_at(node, "cpus"));
  }
  text += titled_line(
      "memory", fmt::format("{} installed, {} allowed, {} left by {}",
                            bytes_at(host, "/memory_bytes"), bytes_at(host, "/memory_limit_bytes"),
                            bytes_at(limits, "/free_bytes"), text_at(limits, "free_limit")));
  if (limits["address_space_bytes"].is_null()) return text;
  return text + titled_line("", "ulimit leaves " + bytes_at(limits, "/address_space_bytes"));
}

std::string gpu_text(const Json& gpu) {
  std::string text =
      titled_line("GPU " + text_at(gpu, "index"),
                  fmt::format("{}, {}, {} of L2 cache, compute capability {}", text_at(gpu, "name"),
                              bytes_at(gpu, "/memory_bytes"), bytes_at(gpu, "/cache_bytes"),
                              text_at(gpu, "compute_capability")));
  text += titled_line("", text_at(gpu, "uuid") + " at " + text_at(gpu, "pci_address"));
  text += titled_line("", fmt::format("driver {}, for CUDA up to {}",
                                      text_at(gpu, "driver_release"), text_at(gpu, "driver")));
  if (const double limit_w = number_at(gpu, "/power_limit_w"); !std::isnan(limit_w)) {
    text += fmt::format("; power limit {:.0f} W", limit_w);
  }
  return text;
}

}  // namespace

Json take_inventory() {
  const Topology topology = read_topology();
  const HostLimits limits = read_host_limits();
  Json numa_nodes = Json::array();
  for (const NumaNode& node : topology.numa_nodes) {
    numa_nodes.push_back({{"index", node.index},
                          {"cpus", format_cpu_list(node.cpus)},
                          {"memory_bytes", node.memory_bytes}});
  }
  Json build = describe_build();
  build.update({{"simd", simd_target()},
                {"cuda", nullptr},
                {"backends", Json::array({"cpu"})},
                {"transports", Json::array({"mpi"})},
                {"telemetry", Json::array()}});
  Json inventory = {{"host", describe_host(topology, limits)},
                    {"numa_nodes", numa_nodes},
                    {"limits",
                     {{"cpus", format_cpu_list(topology.binding)},
                      {"cpu_quota", limits.cpu_quota},
                      {"free_bytes", bytes_or_null(limits.free_bytes)},
                      {"free_limit", limits.free_limit},
                      {"address_space_bytes", bytes_or_null(free_address_space_bytes())}}},
                    {"gpus", Json::array()},
                    {"build", build},
                    {"unavailable", Json::object()}};
  attempt(inventory, "cuda", [&] { add_gpus(inventory, topology.host); });
  if (!inventory["gpus"].empty()) attempt(inventory, "nccl", [&] { add_nccl(inventory["build"]); });
  attempt(inventory, "blas", [&] { inventory["build"]["libraries"].update(blas().libraries()); });
  if (!open_cpu_sensors().empty()) inventory["build"]["telemetry"].push_back("rapl");
  return inventory;
}

std::string inventory_text(const Json& inventory) {
  std::string text = host_text(inventory);
  for (const Json& gpu : inventory["gpus"]) text += gpu_text(gpu);

  const Json& build = inventory["build"];
  const Json& libraries = build["libraries"];
  text += fmt::format("\nAssay {} (commit {}, {})", text_at(build, "version"),
                      text_at(build, "commit"), text_at(build, "compiler"));
  text += titled_line("backends", joined(build["backends"]));
  text += titled_line("SIMD", text_at(build, "simd"));
  if (!build["cuda"].is_null()) text += titled_line("CUDA", text_at(build, "cuda"));
  text += titled_line("MPI", text_at(libraries, "mpi"));
  text += titled_line("transport", joined(build["transports"]));
  text += titled_line("BLAS", fmt::format("{}; kernel {}", text_at(libraries, "blas"),
                                          text_at(libraries, "blas_kernel")));
  text += titled_line("telemetry", joined(build["telemetry"]));
  for (const auto& [name, reason] : inventory["unavailable"].items()) {
    text += titled_line("no " + name, reason.get<std::string>());
  }
  return text;
}

}  // namespace assay
