#include "hpcg/cuda/cuda_sliced.cuh"
#include "hpcg/tuned/convert.hpp"

namespace assay::hpcg {

// Measured on an H100. A colour needs 2^18 rows to fill the GPU. From a period of 16 on, the planes
// that a few colours in a row read stay in the L2 cache, and fewer iterations are needed (256^3:
// 711 GFLOP/s against 683). Shorter periods lose to eight colours with the coarse points last.
// At 256^3, a period of 32 is 0.4% slower than 16, and one of 8 is 3% slower.
Storage CudaSlicedOps::storage(const Box& box, bool for_jacobi) const {
  const int period = std::min(box.rows() / (4 << 18) / 2 * 2, most_colours / 4);
  if (for_jacobi || period < 16) {
    return {.ordering = {.period = 2, .classes = {7, 3, 5, 6, 1, 2, 4, 0}},
            .slice_rows = slice_rows};
  }
  return {.ordering = plane_ordering(period), .slice_rows = slice_rows};
}

std::vector<std::string> CudaSlicedOps::optimizations() const {
  if (queue_.overlap_launches) return {"streaming_loads", "dependent_launches"};
  return {"streaming_loads"};
}

void CudaSlicedOps::convert(const SliceLayout& layout, const Sliced& a, const Box& box,
                            const Csr& source, const int* coarse_position) {
  for (const Segment& segment : layout.segments) {
    cuda::for_each(queue_, segment.rows, [=] __device__(int i) { number_row(a, segment, box, i); });
  }
  for (const Segment& segment : layout.segments) {
    cuda::for_each(queue_, std::int64_t{segment.slices} * slice_rows, [=] __device__(int i) {
      convert_row(a, segment, box, source, coarse_position, i);
    });
  }
  cuda::for_each(queue_, a.boundary.count,
                 [=] __device__(int i) { convert_boundary_row(a, source, i); });
  cuda::check(cudaStreamSynchronize(queue_.stream), "convert the matrix");
}

void CudaSlicedOps::renumber(int n, const int* position, const int* from, int* to) {
  cuda::for_each(queue_, n, [=] __device__(int i) { to[i] = position[from[i]]; });
}

void CudaSlicedOps::set_diagonal(const Sliced& a, int n, const double* natural) {
  cuda::for_each(queue_, n, [=] __device__(int i) { a.diagonal[a.position[i]] = natural[i]; });
  cuda::check(cudaStreamSynchronize(queue_.stream), "replace the diagonal");
}

}  // namespace assay::hpcg
