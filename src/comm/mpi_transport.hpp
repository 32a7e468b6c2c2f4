#pragma once

#include "comm/mpi_channel.hpp"
#include "comm/transport.hpp"

namespace assay {

/// Local.
std::unique_ptr<Transport> make_mpi_transport(const Communicator& communicator, Device& device,
                                              Route route);

}  // namespace assay
