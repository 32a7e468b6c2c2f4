#include "platform/machine/kfd_topology.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "base/strings.hpp"

// The files are those of the kernel's drivers/gpu/drm/amd/amdkfd/kfd_topology.c. The order of the
// GPUs and the syntax of the lists follow ROCR-Runtime (topology.c, amd_filter_device.cpp) and CLR
// (rocdevice.cpp).

namespace assay {
namespace {

namespace fs = std::filesystem;

/// A node's lines of a name and a number. Empty if a device cgroup forbids the GPU, because the
/// kernel then refuses to read the file.
std::map<std::string, std::uint64_t> kfd_properties(const fs::path& node) {
  std::map<std::string, std::uint64_t> properties;
  std::ifstream file(node / "properties");
  std::string name;
  for (std::uint64_t value = 0; file >> name >> value;) properties[name] = value;
  return properties;
}

KfdGpu kfd_gpu_with(std::map<std::string, std::uint64_t> properties, const fs::path& pci_devices) {
  KfdGpu gpu{.location = static_cast<unsigned>(properties["location_id"]),
             .render_node = fmt::format("renderD{}", properties["drm_render_minor"])};
  if (const std::uint64_t id = properties["unique_id"]; id != 0) {
    gpu.uuid = fmt::format("GPU-{:016x}", id);
  }
  const auto address = [&](unsigned function) {
    return pci_address_text(properties["domain"], gpu.location / 256, gpu.location / 8 % 32,
                            function);
  };
  // A function other than 0 is either a real one, as with SR-IOV, or a partition's number.
  const unsigned function = gpu.location % 8;
  std::error_code absent;
  gpu.is_partition =
      is_partitioned(pci_devices / lower_case(address(0))) ||
      (function != 0 && !exists(pci_devices / lower_case(address(function)), absent));
  gpu.pci_address = address(gpu.is_partition ? 0 : function);
  return gpu;
}

/// The index of the GPU that one item of a list names, or the number of GPUs if it names none.
std::size_t index_in_rocm(const std::string& item, const std::vector<std::string>& uuids) {
  if (item.starts_with("gpu-") && item.size() > 4) {
    const auto fits = [&](const std::string& uuid) { return lower_case(uuid).starts_with(item); };
    if (std::ranges::count_if(uuids, fits) != 1) return uuids.size();
    return std::ranges::find_if(uuids, fits) - uuids.begin();
  }
  char* end = nullptr;
  const std::size_t index = std::strtoul(item.c_str(), &end, 0);
  return item.empty() || *end != '\0' ? uuids.size() : std::min(index, uuids.size());
}

}  // namespace

std::string pci_address_text(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("{:04X}:{:02X}:{:02X}.{}", domain, bus, device, function);
}

bool is_partitioned(const fs::path& pci_device) {
  std::string mode;
  std::ifstream(pci_device / "current_compute_partition") >> mode;
  return mode.ends_with("PX") && mode != "SPX";
}

std::vector<KfdGpu> read_kfd_gpus(const fs::path& root) {
  const fs::path nodes = root / "sys/class/kfd/kfd/topology/nodes";
  std::vector<KfdGpu> gpus;
  std::error_code absent;
  for (int node = 0; exists(nodes / std::to_string(node), absent); ++node) {
    auto properties = kfd_properties(nodes / std::to_string(node));
    // A node without SIMD units is a CPU socket.
    if (properties["simd_count"] == 0) continue;
    gpus.push_back(kfd_gpu_with(std::move(properties), root / "sys/bus/pci/devices"));
  }
  for (KfdGpu& gpu : gpus) {
    if (std::ranges::count(gpus, gpu.pci_address, &KfdGpu::pci_address) > 1)
      gpu.is_partition = true;
  }
  // A container may have been given the device files of only some GPUs.
  const auto is_withheld = [&](const KfdGpu& gpu) {
    return ::access((root / "dev/dri" / gpu.render_node).c_str(), R_OK | W_OK) != 0;
  };
  if (!std::ranges::all_of(gpus, is_withheld)) std::erase_if(gpus, is_withheld);
  return gpus;
}

std::vector<std::size_t> selected_by_rocm(const std::string& list,
                                          const std::vector<std::string>& uuids, RocmLayer layer) {
  std::vector<std::size_t> indices;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t index = index_in_rocm(lower_case(trimmed(item)), uuids);
    const bool is_repeated = std::ranges::count(indices, index) > 0;
    if (index == uuids.size() || (is_repeated && layer == RocmLayer::runtime)) break;
    if (!is_repeated) indices.push_back(index);
  }
  return indices;
}

}  // namespace assay
