#pragma once

#include <memory>

#include "backend/cuda/runtime/cuda_device.hpp"
#include "hpcg/operations.hpp"

namespace assay::hpcg {

/// The reference kernels on the GPU: CSR, in natural order.
std::unique_ptr<PlainMatrix> make_cuda_reference_matrix(const cuda::Queue& queue, const Box& box,
                                                        const Csr& a);

}  // namespace assay::hpcg
