#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "device/device.hpp"

namespace assay {

struct GpuInfo {
  int index = 0;
  std::string name;
  std::string uuid;
  std::string pci_address;
  std::string compute_capability;
  std::string driver;   ///< The newest version of the backend's runtime that the driver runs.
  std::string runtime;  ///< The version that Assay was built with.
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;  ///< L2.
};

/// The GPUs that this process sees, numbered as its driver lists them.
/// Every method throws an EnvironmentError that names the cause if the GPU cannot be used.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;
  /// Such as "13.0 for sm_80, sm_90". Needs no driver.
  virtual std::string built_for() const = 0;
  /// At least 1.
  virtual int count() const = 0;
  virtual GpuInfo describe(int index) const = 0;
  /// Makes the GPU this thread's current one.
  virtual std::unique_ptr<Device> open(int index) const = 0;
  /// Of the GPU opened last.
  virtual std::int64_t free_bytes() const = 0;
};

}  // namespace assay
