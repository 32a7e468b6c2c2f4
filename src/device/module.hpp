#pragma once

namespace assay {

/// The shared objects that hold all GPU code and the BLAS, so that Assay starts where they cannot.
enum class Module {
  cuda,         ///< Our kernels. Needs the driver alone.
  cuda_math,    ///< What calls cuBLAS and cuSPARSE, which take long to load.
  cuda_solver,  ///< What calls cuSOLVER, which only the library baselines need.
  nccl,         ///< What calls NCCL, which a CUDA toolkit need not have.
  blas,         ///< The BLAS starts threads and picks its kernel as it loads.
};

/// Loads the module from ../lib/assay beside the program, for the rest of the process's life.
/// Throws EnvironmentError.
void* module_symbol(Module module, const char* name);

template <class Function>
Function* module_function(Module module, const char* name) {
  return reinterpret_cast<Function*>(module_symbol(module, name));
}

}  // namespace assay
