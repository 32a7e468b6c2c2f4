#include "comm/transport.hpp"

#include "comm/mpi_transport.hpp"
#include "comm/nccl_transport.hpp"

namespace assay {

std::unique_ptr<Transport> make_transport(TransportKind kind, const Communicator& communicator,
                                          Device& device) {
  if (kind == TransportKind::nccl && communicator.size() > 1) {
    return make_nccl_transport(communicator, device);
  }
  return make_mpi_transport(communicator, device,
                            kind == TransportKind::cuda_mpi ? Route::direct : Route::staged);
}

}  // namespace assay
