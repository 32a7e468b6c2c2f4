#include "device/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/errors.hpp"
#include "device/gpu.hpp"

namespace assay {

void* module_symbol(Module module, const char* name) {
  namespace fs = std::filesystem;
  constexpr std::array files = {"cuda.so", "cuda_math.so", "cuda_solver.so", "nccl.so", "blas.so"};
  const fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" /
                        "assay" / files.at(static_cast<std::size_t>(module));
  if (module != Module::blas && !fs::exists(path)) {
    throw EnvironmentError(fmt::format("this Assay was built without {} ('{}' is absent)",
                                       module == Module::nccl ? "NCCL" : "a CUDA toolkit",
                                       path.string()));
  }
  // These would make cuBLAS compute in another precision than the record says.
  for (const char* variable : {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                               "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
    ::unsetenv(variable);
  }
  void* handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (symbol == nullptr) {
    throw EnvironmentError(fmt::format("cannot load '{}': {}", path.string(), ::dlerror()));
  }
  return symbol;
}

const GpuDriver& cuda_driver() {
  return *module_function<decltype(assay_cuda_driver)>(Module::cuda, "assay_cuda_driver")();
}

}  // namespace assay
