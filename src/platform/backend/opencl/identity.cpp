#include "platform/backend/opencl/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "base/environment.hpp"
#include "base/strings.hpp"
#include "platform/machine/kfd_topology.hpp"

namespace assay::opencl {
namespace {

/// The GPUs that a variable of ROCm selects, or all GPUs if the variable is not set.
template <class Gpu>
std::vector<Gpu> left_by(const char* variable, RocmLayer layer, const std::vector<Gpu>& gpus) {
  const auto list = environment_variable(variable);
  if (!list) return gpus;
  std::vector<std::string> uuids(gpus.size());
  std::ranges::transform(gpus, uuids.begin(), &Gpu::uuid);
  std::vector<Gpu> left;
  for (const std::size_t index : selected_by_rocm(*list, uuids, layer)) left.push_back(gpus[index]);
  return left;
}

/// The kernel's entry for each reported GPU, or nothing where that is in doubt. The GPUs of an
/// MI300A node all have the same location, so only ROCm's order tells them apart.
std::vector<std::optional<KfdGpu>> matched_in_kfd(const std::vector<ReportedGpu>& reported,
                                                  const std::vector<KfdGpu>& all) {
  const std::vector<KfdGpu> visible =
      left_by("GPU_DEVICE_ORDINAL", RocmLayer::language,
              left_by("ROCR_VISIBLE_DEVICES", RocmLayer::runtime, all));
  if (std::ranges::equal(reported, visible, [](const ReportedGpu& gpu, const KfdGpu& node) {
        return gpu.amd_location == node.location;
      })) {
    return {visible.begin(), visible.end()};
  }
  // ROCm also leaves out a GPU that it does not support. A location that occurs once still serves.
  std::vector<std::optional<KfdGpu>> matches(reported.size());
  for (std::size_t i = 0; i < reported.size(); ++i) {
    const auto fits = [&](const KfdGpu& node) { return reported[i].amd_location == node.location; };
    if (std::ranges::count_if(all, fits) == 1) matches[i] = *std::ranges::find_if(all, fits);
  }
  return matches;
}

/// Eight hexadecimal digits that depend on the host's name and on `text`.
std::string tag_on_host(const std::filesystem::path& root, const std::string& text = {}) {
  std::string host;
  std::ifstream(root / "proc/sys/kernel/hostname") >> host;
  const std::uint64_t hash = hash_of(host + ' ' + text);
  return fmt::format("{:08x}", static_cast<std::uint32_t>(hash ^ (hash >> 32U)));
}

}  // namespace

std::vector<IdentifiedGpu> identify_gpus(const std::vector<ReportedGpu>& reported,
                                         const std::filesystem::path& root) {
  const bool is_rocm =
      std::ranges::any_of(reported, [](const auto& gpu) { return gpu.amd_location.has_value(); });
  const auto nodes =
      matched_in_kfd(reported, is_rocm ? read_kfd_gpus(root) : std::vector<KfdGpu>());
  std::vector<IdentifiedGpu> gpus;
  for (std::size_t i = 0; i < reported.size(); ++i) {
    const std::optional<KfdGpu>& node = nodes[i];
    IdentifiedGpu gpu = {i, node ? node->uuid : reported[i].uuid,
                         node ? node->pci_address : reported[i].pci_address};
    const bool has_own_address =
        node || (!gpu.pci_address.empty() &&
                 std::ranges::count(reported, gpu.pci_address, &ReportedGpu::pci_address) == 1);
    if (gpu.uuid.empty() && has_own_address) {
      gpu.uuid = fmt::format("PCI-{}-{}", gpu.pci_address, tag_on_host(root));
    } else if (gpu.uuid.empty()) {
      // The same position means the same GPU only among processes that select their GPUs alike.
      const std::string view = fmt::format("{} {} {}", visibility_text(),
                                           reported[i].amd_location.value_or(0), gpu.pci_address);
      gpu.uuid = fmt::format("OpenCL-{}-{}", i, tag_on_host(root, view));
    }
    // Most kernels give all partitions the UUID of their card.
    if (node && node->is_partition) gpu.uuid += "-" + node->render_node;
    gpus.push_back(std::move(gpu));
  }
  // ROCm's OpenCL ignores HIP's variable, though job scripts use it to say which GPUs are theirs.
  const bool follows_hip = is_rocm && !environment_variable("GPU_DEVICE_ORDINAL");
  return follows_hip ? left_by("HIP_VISIBLE_DEVICES", RocmLayer::language, gpus) : gpus;
}

std::string visibility_text() {
  std::vector<std::string> settings;
  for (const auto& names : {visibility_variables, subset_variables}) {
    for (const char* name : names) {
      const auto list = environment_variable(name);
      if (list) settings.push_back(fmt::format("{}='{}'", name, *list));
    }
  }
  return fmt::format("{}", fmt::join(settings, " "));
}

}  // namespace assay::opencl
