#include "backend/cpu/blas.hpp"

#include <cstdlib>

#include "backend/module.hpp"

namespace assay {

const Blas& blas() {
  // The libraries read these as they load.
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"}) {
    ::setenv(name, "1", 1);
  }
#ifdef __x86_64__
  // OpenBLAS goes by the processor's model, and so takes a slow kernel on one newer than itself.
  // The user's own choice stands.
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    ::setenv("OPENBLAS_CORETYPE", "SkylakeX", 0);
  }
#endif
  return *reinterpret_cast<decltype(&assay_blas)>(module_symbol("blas", "assay_blas"))();
}

}  // namespace assay
