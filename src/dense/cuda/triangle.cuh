#pragma once

#include "dense/matrix.hpp"
#include "device/cuda/launch.cuh"

namespace assay::dense {

constexpr int most_triangle_order = 64;
constexpr int triangle_threads = 128;

/// B = inv(L) B by substitution, for a small unit lower L. A thread keeps a column of B in its
/// registers.
template <class T, int order>
__global__ void __launch_bounds__(triangle_threads) triangle_kernel(Matrix<T> l, Matrix<T> b) {
  __shared__ T columns[order][order + 2];
  cuda::take_turn();
  const std::int64_t j = cuda::thread_index();
  T x[order];
#pragma unroll
  for (int i = 0; i < order; ++i) x[i] = i < b.rows && j < b.columns ? b.data[i * b.stride + j] : 0;
#pragma unroll
  for (int first = 0; first < order * order; first += triangle_threads) {
    const int i = (first + static_cast<int>(threadIdx.x)) / order;
    const int k = (first + static_cast<int>(threadIdx.x)) % order;
    columns[k][i] = k < i && i < l.rows ? l.data[i * l.stride + k] : 0;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < order; ++k) {
#pragma unroll
    for (int i = k + 1; i < order; ++i) x[i] -= columns[k][i] * x[k];
    if (k < b.rows && j < b.columns) b.data[k * b.stride + j] = x[k];
  }
}

/// Queued. Both are row-major, with at most most_triangle_order rows.
template <class T>
void solve_small_triangle(const cuda::Queue& queue, const Matrix<T>& l, const Matrix<T>& b) {
  const auto kernel = l.rows <= 16   ? triangle_kernel<T, 16>
                      : l.rows <= 32 ? triangle_kernel<T, 32>
                                     : triangle_kernel<T, most_triangle_order>;
  cuda::launch(queue, kernel, cuda::blocks_for(b.columns, triangle_threads), triangle_threads, l,
               b);
}

}  // namespace assay::dense
