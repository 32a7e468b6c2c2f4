#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "platform/device/device.hpp"

namespace assay {

struct GpuInfo {
  int index = 0;
  std::string name;
  std::string uuid;
  std::string pci_address;
  std::string compute_capability;
  /// The newest version of the backend's runtime that the driver supports.
  std::string driver;
  std::string runtime;  ///< The runtime version that Assay was built with.
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;  ///< The size of the L2 cache, or 0 if unknown.
  std::string platform;          ///< The OpenCL platform. Empty for a backend without platforms.
  double max_array_bytes = std::numeric_limits<double>::infinity();
  /// Whether the device shares the host's memory, as an integrated GPU does.
  bool is_integrated = false;
  bool is_cpu = false;
  bool has_fp64 = true;
  /// Whether FP64 is known to run at a quarter of FP32's rate or more.
  bool has_fast_fp64 = false;
  int compute_units = 0;  ///< 0 if the backend does not query them.
};

/// Formats a 16-byte UUID as NVIDIA's tools do, after a prefix such as "GPU".
inline std::string gpu_uuid_text(std::string text, const void* bytes) {
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const unsigned byte = static_cast<const unsigned char*>(bytes)[i];
    for (const unsigned digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

/// The GPUs that this process sees, numbered as the driver lists them. Integrated GPUs and CPU
/// devices come last. If a GPU cannot be used, every method throws an EnvironmentError that names
/// the cause.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;
  /// The runtime version and the architectures of this build, such as "13.0 for sm_80, sm_90". It
  /// needs no installed driver.
  virtual std::string built_for() const = 0;
  /// The number of devices, which is at least 1.
  virtual int count() const = 0;
  virtual GpuInfo describe(int index) const = 0;
  /// Opens a GPU, and makes it the calling thread's current device.
  virtual std::unique_ptr<Device> open(int index) const = 0;
  /// The free memory of the GPU that was opened last.
  virtual std::int64_t free_bytes() const = 0;
};

}  // namespace assay
