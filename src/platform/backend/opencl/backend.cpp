#include "platform/backend/backend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/backend/module.hpp"
#include "platform/backend/opencl/identity.hpp"
#include "platform/backend/opencl/module.hpp"

namespace assay::opencl {
namespace {

/// Finds a symbol in an OpenCL module. CLBlast has a module of its own, because only the burn needs
/// it.
void* find_symbol(const std::string& name, Library library) {
  const bool needs_blas = library == Library::dense;
  const char* const module = needs_blas ? "opencl_math" : "opencl";
  if (!std::filesystem::exists(module_path(module))) {
    throw EnvironmentError(fmt::format("this Assay was built without {} ('{}' is absent)",
                                       needs_blas ? "CLBlast" : "OpenCL",
                                       module_path(module).string()));
  }
  return module_symbol(module, name);
}

const GpuDriver& load_driver() {
  return *reinterpret_cast<decltype(&assay_opencl_driver)>(
      find_symbol("assay_opencl_driver", Library::none))();
}

/// Whether the host has a DRM render node. A server's console adapter is also listed in
/// /sys/class/drm, but has no render node.
bool has_render_node() {
  std::error_code absent;
  const std::filesystem::directory_iterator nodes("/sys/class/drm", absent);
  return std::any_of(begin(nodes), end(nodes), [](const std::filesystem::path& node) {
    return node.filename().string().starts_with("renderD");
  });
}

/// The PCI devices that AMD's driver is bound to. The driver's folder has a link to each, which is
/// named after its address.
int count_amd_cards() {
  std::error_code absent;
  const std::filesystem::directory_iterator entries("/sys/bus/pci/drivers/amdgpu", absent);
  return static_cast<int>(
      std::count_if(begin(entries), end(entries), [](const std::filesystem::path& entry) {
        return entry.filename().string().find(':') != std::string::npos;
      }));
}

std::unique_ptr<Sensor> open_sensor(const GpuInfo& gpu) {
  std::unique_ptr<Sensor> sensor = open_hwmon_sensor(gpu.uuid, gpu.pci_address);
  // NVIDIA's driver has no hwmon interface, so fall back on NVML.
  return sensor || gpu.is_cpu ? std::move(sensor) : default_gpu_backend().open_sensor(gpu);
}

}  // namespace

const Backend& backend() {
  static const Backend opencl = {
      .name = "opencl",
      .title = "OpenCL",
      .find_symbol = find_symbol,
      .libraries = {{Library::dense, "CLBlast"}},
      .lacks = {"hpl", "hpl-mxp"},
      .driver = load_driver,
      .may_have_gpu = has_render_node,
      .visibility_variables = {visibility_variables.begin(), visibility_variables.end()},
      .subset_variables = {subset_variables.begin(), subset_variables.end()},
      .open_sensor = open_sensor,
      .sensor_name = "hwmon",
      .count_cards = count_amd_cards};
  return opencl;
}

}  // namespace assay::opencl
