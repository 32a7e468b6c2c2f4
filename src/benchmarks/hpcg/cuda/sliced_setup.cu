#include "benchmarks/hpcg/cuda/cuda_sliced.cuh"

namespace assay::hpcg {

std::vector<std::string> CudaSlicedOps::optimizations() const {
  if (queue_.overlap_launches) return {"streaming_loads", "dependent_launches", "matrix_prefetch"};
  return {"streaming_loads"};
}

void CudaSlicedOps::convert(const SliceLayout& layout, const Sliced& a, const Subdomain& subdomain,
                            const Csr& source, const int* coarse_position) {
  for (const Segment& segment : layout.segments) {
    cuda::for_each(queue_, segment.rows,
                   [=] __device__(int i) { number_row(a, segment, subdomain, i); });
  }
  for (const Segment& segment : layout.segments) {
    cuda::for_each(queue_, std::int64_t{segment.slices} * a.slice_rows, [=] __device__(int i) {
      convert_row(a, segment, subdomain, source, coarse_position, i);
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
