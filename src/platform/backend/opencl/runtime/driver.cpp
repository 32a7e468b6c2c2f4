#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.hpp"
#include "platform/backend/opencl/identity.hpp"
#include "platform/backend/opencl/module.hpp"
#include "platform/backend/opencl/runtime/opencl_device.hpp"
#include "platform/machine/kfd_topology.hpp"
#include "platform/machine/limits.hpp"

namespace assay::opencl {
namespace {

/// A device query that an OpenCL extension adds. The numbers are written out because older headers
/// lack them.
struct Query {
  const char* extension;
  cl_device_info number;
};
constexpr Query uuid_query = {"cl_khr_device_uuid", 0x106A};
constexpr Query pci_query = {"cl_khr_pci_bus_info", 0x410F};
constexpr Query amd_topology_query = {"cl_amd_device_attribute_query", 0x4037};
constexpr Query amd_board_name_query = {"cl_amd_device_attribute_query", 0x4038};

bool has_extension(const cl::Device& device, const char* name) {
  return info<CL_DEVICE_EXTENSIONS>(device).find(name) != std::string::npos;
}

template <class Value>
bool ask(const cl::Device& device, const Query& query, Value& value) {
  return has_extension(device, query.extension) &&
         clGetDeviceInfo(device(), query.number, sizeof(value), &value, nullptr) == CL_SUCCESS;
}

ReportedGpu report_of(const cl::Device& device) {
  ReportedGpu gpu;
  if (std::array<cl_uchar, 16> id{}; ask(device, uuid_query, id) && id != decltype(id){}) {
    gpu.uuid = gpu_uuid_text("GPU", id.data());
  }
  if (std::array<cl_uint, 4> at{}; ask(device, pci_query, at)) {
    gpu.pci_address = pci_address_text(at[0], at[1], at[2], at[3]);
  }
  // In AMD's topology structure, the first word is 1 for PCIe, and the last three bytes are the
  // bus, device and function.
  if (std::array<cl_uchar, 24> at{}; ask(device, amd_topology_query, at) && at[0] == 1) {
    gpu.amd_location = at[21] * 256U + at[22] * 8U + at[23];
  }
  return gpu;
}

/// The device's name. AMD's board name is preferred, because AMD's driver names a device by its
/// instruction set.
std::string name_of(const cl::Device& device) {
  std::array<char, 256> board{};
  const bool has_board = ask(device, amd_board_name_query, board) && board[0] != 0;
  return std::string(trimmed(has_board ? board.data() : info<CL_DEVICE_NAME>(device)));
}

bool is_cpu(const cl::Device& device) {
  return (info<CL_DEVICE_TYPE>(device) & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR)) == 0;
}

bool is_integrated(const cl::Device& device) {
  return is_cpu(device) || info<CL_DEVICE_HOST_UNIFIED_MEMORY>(device) == CL_TRUE;
}

struct FoundDevice {
  cl_device_id id;
  /// Empty for a CPU device.
  std::string uuid;
  std::string pci_address;
};

void add_devices(const cl::Platform& platform, std::vector<FoundDevice>& all) {
  std::vector<cl::Device> devices;
  // A platform whose hardware is absent has no devices.
  if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) != CL_SUCCESS) return;
  std::vector<cl_device_id> gpus;
  std::vector<ReportedGpu> reported;
  for (const cl::Device& device : devices) {
    if (is_cpu(device)) {
      all.push_back({device(), {}, {}});
    } else {
      gpus.push_back(device());
      reported.push_back(report_of(device));
    }
  }
  for (const IdentifiedGpu& gpu : identify_gpus(reported)) {
    all.push_back({gpus[gpu.position], gpu.uuid, gpu.pci_address});
  }
}

/// The devices of all platforms: discrete GPUs first, then integrated GPUs, and then CPUs.
std::vector<FoundDevice> find_devices() {
  std::vector<cl::Platform> platforms;
  std::vector<FoundDevice> all;
  if (cl::Platform::get(&platforms) != CL_SUCCESS) platforms.clear();
  for (const cl::Platform& platform : platforms) add_devices(platform, all);
  if (platforms.empty()) throw EnvironmentError("no OpenCL driver is installed");
  if (all.empty()) {
    const std::string settings = visibility_text();
    throw EnvironmentError("no OpenCL driver finds a device" +
                           (settings.empty() ? "" : " with " + settings));
  }
  std::ranges::stable_sort(all, {}, [](const FoundDevice& found) {
    const cl::Device device(found.id, true);
    return std::pair(is_integrated(device), is_cpu(device));
  });
  return all;
}

class OpenClDriver final : public GpuDriver {
 public:
  std::string built_for() const override { return "1.2"; }
  int count() const override { return static_cast<int>(devices().size()); }

  GpuInfo describe(int index) const override {
    const FoundDevice& found = devices().at(index);
    const cl::Device device(found.id, true);
    const cl::Platform platform(info<CL_DEVICE_PLATFORM>(device));
    // A GPU's cache size counts as unknown, because its driver may report L1: 4.3 MB on an H100,
    // which has 52 MB of L2.
    const cl_ulong cache_bytes = is_cpu(device) ? info<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(device) : 0;
    return {.index = index,
            .name = name_of(device),
            .uuid = is_cpu(device) ? fmt::format("OpenCL-{}", index) : found.uuid,
            .pci_address = found.pci_address,
            .driver = info<CL_DRIVER_VERSION>(device),
            .runtime = std::string(trimmed(info<CL_DEVICE_VERSION>(device))),
            .memory_bytes = static_cast<std::int64_t>(info<CL_DEVICE_GLOBAL_MEM_SIZE>(device)),
            .cache_bytes = static_cast<std::int64_t>(cache_bytes),
            .platform = platform.getInfo<CL_PLATFORM_NAME>(),
            .max_array_bytes = static_cast<double>(info<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device)),
            .is_integrated = is_integrated(device),
            .is_cpu = is_cpu(device),
            .has_fp64 = has_extension(device, "cl_khr_fp64"),
            .compute_units = static_cast<int>(info<CL_DEVICE_MAX_COMPUTE_UNITS>(device))};
  }

  std::unique_ptr<Device> open(int index) const override {
    opened_ = index;
    return make_device(cl::Device(devices().at(index).id, true));
  }

  /// An estimate, because OpenCL cannot report free memory. It leaves 8% to the driver and a
  /// display. An integrated device gets at most half of the host's free memory.
  std::int64_t free_bytes() const override {
    const GpuInfo gpu = describe(opened_);
    const double own = 0.92 * static_cast<double>(gpu.memory_bytes);
    return std::llround(gpu.is_integrated ? std::min(own, read_host_limits().free_bytes / 2) : own);
  }

 private:
  static const std::vector<FoundDevice>& devices() {
    static const std::vector<FoundDevice> all = find_devices();
    return all;
  }

  mutable int opened_ = 0;
};

}  // namespace
}  // namespace assay::opencl

const assay::GpuDriver* assay_opencl_driver() {
  static const assay::opencl::OpenClDriver driver;
  return &driver;
}
