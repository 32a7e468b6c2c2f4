#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Which physical GPU an OpenCL device is. Ranks compare UUIDs to learn whether they share a GPU,
// and the PCI address leads to the GPU's sensors and to the cores near it.

namespace assay::opencl {

/// The variables that select among all GPUs of a node: ROCm's, and Intel's.
inline constexpr std::array visibility_variables = {"ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
/// The variables that select again, among the GPUs that ROCR_VISIBLE_DEVICES has left.
inline constexpr std::array subset_variables = {"GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES"};

/// What a driver says about one of its GPUs. ROCm gives only the location.
struct ReportedGpu {
  std::string uuid;
  std::string pci_address;
  /// The PCI bus × 256 + device × 8 + function, without the domain.
  std::optional<unsigned> amd_location;
};

struct IdentifiedGpu {
  /// The GPU's index in the list of its platform.
  std::size_t position = 0;
  /// Never empty. Two processes get the same text only if they are known to have the same GPU.
  std::string uuid;
  /// Empty if the address is unknown.
  std::string pci_address;
};

/// Identifies all GPUs of one platform, which are given in the driver's order. The result leaves
/// out the AMD GPUs that HIP_VISIBLE_DEVICES hides. `root` is the folder that holds sys/, dev/ and
/// proc/.
std::vector<IdentifiedGpu> identify_gpus(const std::vector<ReportedGpu>& reported,
                                         const std::filesystem::path& root = "/");

/// Those of the variables above that are set, such as "ROCR_VISIBLE_DEVICES='2'". May be empty.
std::string visibility_text();

}  // namespace assay::opencl
