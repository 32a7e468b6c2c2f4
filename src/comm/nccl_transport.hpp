#pragma once

#include <string>

#include "comm/transport.hpp"

namespace assay {

/// Local: loads NCCL, and gives its version, such as "2.28.3". Throws EnvironmentError.
std::string nccl_version();

/// Local.
std::unique_ptr<Transport> make_nccl_transport(const Communicator& communicator, Device& device);

}  // namespace assay
