#include "platform/backend/backend.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "platform/backend/cuda/modules.hpp"
#include "platform/backend/cuda/nvml.hpp"
#include "platform/backend/cuda/transports.hpp"
#include "platform/backend/module.hpp"

namespace assay::cuda {
namespace {

/// Finds a symbol in the module that links the given library. There are three modules because
/// Assay's own kernels need only the driver, cuBLAS and cuSPARSE are slow to load, and only the
/// library baselines need cuSOLVER.
void* find_symbol(const std::string& name, Library library) {
  return module_symbol(library == Library::none     ? "cuda"
                       : library == Library::solver ? "cuda_solver"
                                                    : "cuda_math",
                       name);
}

const GpuDriver& load_driver() {
  return *reinterpret_cast<decltype(&assay_cuda_driver)>(
      module_symbol("cuda", "assay_cuda_driver"))();
}

}  // namespace

void* module_symbol(const std::string& module, const std::string& name) {
  if (const std::filesystem::path path = module_path(module); !std::filesystem::exists(path)) {
    throw EnvironmentError(fmt::format("this Assay was built without {} ('{}' is absent)",
                                       module == "nccl" ? "NCCL" : "a CUDA toolkit",
                                       path.string()));
  }
  // These variables would make cuBLAS compute in another precision than the record says.
  for (const char* variable : {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                               "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
    ::unsetenv(variable);
  }
  return assay::module_symbol(module, name);
}

const Backend& backend() {
  static const Backend cuda = {
      .name = "cuda",
      .title = "CUDA",
      .find_symbol = find_symbol,
      .libraries = {{Library::dense, "cuBLAS"},
                    {Library::sparse, "cuSPARSE and cuBLAS"},
                    {Library::solver, "cuSOLVER"}},
      .driver = load_driver,
      .is_automatic = true,
      .has_tensor_cores = true,
      .visibility_variables = {"CUDA_VISIBLE_DEVICES"},
      .pci_order_settings = {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}},
      .open_sensor = [](const GpuInfo& gpu) { return open_nvml_sensor(gpu.uuid); },
      .sensor_name = "nvml",
      .count_cards = [] { return count_nvml_cards(); },
      .transports = {&nvshmem, &nccl, &aware_mpi}};
  return cuda;
}

}  // namespace assay::cuda
