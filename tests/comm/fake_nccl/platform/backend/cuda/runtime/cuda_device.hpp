#pragma once

// Takes the place of the header of this name in src/, so that the NCCL module builds without CUDA.

#include <nccl.h>

#include "platform/device/device.hpp"

namespace assay::cuda {

struct Queue {
  cudaStream_t stream;
};

inline Queue queue_of(Stream& stream) { return {&stream}; }

}  // namespace assay::cuda
