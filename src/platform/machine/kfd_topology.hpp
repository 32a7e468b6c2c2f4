#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

// AMD's GPUs, as the amdkfd driver (KFD) lists them in sysfs, and as ROCm selects them.

namespace assay {

/// A GPU as ROCm counts them: a card, one die of an MI250, or one compute partition of an MI300.
struct KfdGpu {
  /// The PCI bus × 256 + device × 8 + function. A partition's number takes the function's place.
  unsigned location = 0;
  /// The address of the PCI device, which the partitions of a card share.
  std::string pci_address;
  /// The UUID as rocminfo prints it, such as "GPU-5d1c02e7a94b3f60". Empty if the GPU has none.
  std::string uuid;
  /// The name of the GPU's device file in /dev/dri. Each partition has its own.
  std::string render_node;
  bool is_partition = false;
};

/// Formats a PCI address as NVIDIA's driver does, such as "0001:C1:00.0".
std::string pci_address_text(unsigned domain, unsigned bus, unsigned device, unsigned function);

/// Whether the AMD card with this folder in sysfs is split into compute partitions.
bool is_partitioned(const std::filesystem::path& pci_device);

/// The GPUs that this process may open, in the order in which ROCm numbers them. `root` is the
/// folder that holds sys/ and dev/.
std::vector<KfdGpu> read_kfd_gpus(const std::filesystem::path& root = "/");

/// The two layers of ROCm that select GPUs. They differ in what a repeated item means.
enum class RocmLayer {
  runtime,   ///< ROCR_VISIBLE_DEVICES.
  language,  ///< GPU_DEVICE_ORDINAL or HIP_VISIBLE_DEVICES, which select among the runtime's GPUs.
};

/// The indices into `uuids` that a list such as "2,GPU-5d1c" selects, in the list's order. An item
/// that names no GPU ends the list.
std::vector<std::size_t> selected_by_rocm(const std::string& list,
                                          const std::vector<std::string>& uuids, RocmLayer layer);

}  // namespace assay
