#include <dlfcn.h>
#include <fmt/format.h>

#include "backend/cuda/transports.hpp"
#include "comm/mpi_session.hpp"
#include "comm/mpi_transport.hpp"

namespace assay::cuda {
namespace {

void require_awareness(int ranks) {
  if (ranks == 1) return;  // MPI may not even have been started.
  // An extension of Open MPI and MPICH. The library in use decides, whichever was built against.
  const auto query = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  if (query != nullptr && query() == 1) return;
  throw EnvironmentError(
      fmt::format("{} is not CUDA-aware, or has that switched off", mpi_library_version()));
}

std::unique_ptr<Transport> make_aware_mpi(const Communicator& communicator, Device& device) {
  return make_mpi_transport(communicator, device, Route::direct);
}

}  // namespace

const TransportKind aware_mpi = {
    .name = "cuda-mpi", .make = make_aware_mpi, .require = require_awareness};

}  // namespace assay::cuda
