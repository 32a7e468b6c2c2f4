#include <fmt/format.h>

#include <array>

#include "base/environment.hpp"
#include "platform/backend/cuda/modules.hpp"
#include "platform/backend/cuda/runtime/cuda_device.hpp"

namespace assay::cuda {
namespace {

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "report its driver's version");
  return version;
}

/// The GPU's UUID, in the form that NVML uses.
std::string uuid_text(const cudaDeviceProp& gpu) {
  const bool is_instance = std::string_view(gpu.name).find(" MIG ") != std::string::npos;
  return gpu_uuid_text(is_instance ? "MIG" : "GPU", gpu.uuid.bytes);
}

[[noreturn]] void unusable(const std::string& cause) {
  const int driver = driver_version();
  throw EnvironmentError(fmt::format(
      "{} (Assay was built with CUDA {}; {})", cause, version_text(CUDART_VERSION),
      driver == 0 ? "no driver was found" : "the driver runs up to CUDA " + version_text(driver)));
}

class CudaDriver final : public GpuDriver {
 public:
  std::string built_for() const override {
    return version_text(CUDART_VERSION) + " for " ASSAY_CUDA_ARCHITECTURES;
  }

  int count() const override {
    if (driver_version() == 0) unusable("no NVIDIA driver is loaded");
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) unusable("the NVIDIA driver is too old");
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
      const auto visible = environment_variable("CUDA_VISIBLE_DEVICES");
      unusable(visible ? fmt::format("no GPU is visible with CUDA_VISIBLE_DEVICES='{}'", *visible)
                       : "no GPU is visible, or MIG is enabled without an instance");
    }
    if (status != cudaSuccess) unusable(cudaGetErrorString(status));
    return count;
  }

  GpuInfo describe(int index) const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
    std::array<char, 32> address{};
    check(cudaDeviceGetPCIBusId(address.data(), address.size(), index), "locate the GPU");
    int fp32_per_fp64 = 0;
    check(
        cudaDeviceGetAttribute(&fp32_per_fp64, cudaDevAttrSingleToDoublePrecisionPerfRatio, index),
        "describe the GPU");
    return {.index = index,
            .name = properties.name,
            .uuid = uuid_text(properties),
            .pci_address = address.data(),
            .compute_capability = fmt::format("{}.{}", properties.major, properties.minor),
            .driver = version_text(driver_version()),
            .runtime = version_text(CUDART_VERSION),
            .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
            .cache_bytes = properties.l2CacheSize,
            .has_fast_fp64 = fp32_per_fp64 <= 4};
  }

  std::unique_ptr<Device> open(int index) const override {
    const GpuInfo gpu = describe(index);
    if (const cudaError_t status = cudaSetDevice(index); status != cudaSuccess) {
      unusable(fmt::format("{} cannot be opened: {}", gpu.name, cudaGetErrorString(status)));
    }
    cudaFuncAttributes kernel{};
    if (const cudaError_t status = probe_kernels(kernel); status != cudaSuccess) {
      unusable(fmt::format("{} has compute capability {}, and this build holds code for {}: {}",
                           gpu.name, gpu.compute_capability, ASSAY_CUDA_ARCHITECTURES,
                           cudaGetErrorString(status)));
    }
    // Programmatic dependent launch depends on the compiled code, not on the card: kernels built
    // from sm_80 PTX lack the instruction that waits for the previous kernel.
    return make_device(kernel.ptxVersion >= 90);
  }

  std::int64_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "report the free memory");
    return static_cast<std::int64_t>(free);
  }
};

}  // namespace
}  // namespace assay::cuda

const assay::GpuDriver* assay_cuda_driver() {
  static const assay::cuda::CudaDriver driver;
  return &driver;
}
