#pragma once

#include "benchmarks/dense/cuda/sub_panel_kernel.cuh"
#include "platform/backend/cuda/runtime/distributed_shared_memory.cuh"

// The time of a short sub-panel is all latency. On sm_90 and later, a short sub-panel that needs no
// other rank fits into one thread block cluster. Each thread keeps one row in registers, and the
// blocks exchange pivot candidates through distributed shared memory. The arithmetic is the same as
// in sub_panel_kernel.

namespace assay::dense {

/// Each warp of a block sends to one block of the cluster, which limits the cluster's size.
constexpr int max_cluster_blocks = sub_panel_threads / cuda::warp;

/// A block's pivot candidate: its values from the current column on, padded with zeros.
struct alignas(16) ClusterCandidate {
  double values[max_sub_panel_width];
  double row;  ///< The row's index, as an int in the low 32 bits.
};

/// A row in registers. Each elimination step rotates it left by one place and appends the
/// multiplier. The current column is then always values[0], so the steps can be a loop.
struct RotatingRow {
  double values[max_sub_panel_width];

  __device__ void eliminate(const double* pivot) {
    const double l = values[0] * (pivot[0] != 0 ? 1 / pivot[0] : 0);
#pragma unroll
    for (int c = 1; c < max_sub_panel_width; ++c) values[c - 1] = fma(-l, pivot[c], values[c]);
    values[max_sub_panel_width - 1] = l;
  }

  template <class Body>
  __device__ void each(const Body& body) {
#pragma unroll
    for (int c = 0; c < max_sub_panel_width; ++c) body(c, values[c]);
  }
};

/// The grid must be one cluster. `tile_rows` is a multiple of the warp size, and at most
/// sub_panel_threads.
__global__ void __launch_bounds__(sub_panel_threads, 1)
    cluster_sub_panel_kernel(const __grid_constant__ SubPanel<double> sub_panel, int tile_rows) {
  // Each block's candidate. Double-buffered, as a block may be one column ahead.
  __shared__ ClusterCandidate block_messages[2][max_cluster_blocks];
  __shared__ cuda::ClusterMbarrier mbarriers[2];
  __shared__ double leading_keys[max_cluster_blocks];  // Each warp's largest magnitude.
  __shared__ int leading_rows[max_cluster_blocks];
  __shared__ __align__(16) double candidate[max_sub_panel_width];
  __shared__ int chosen[max_sub_panel_width];

  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % cuda::warp;
  const int warp = thread / cuda::warp;
  const auto block = static_cast<int>(blockIdx.x);
  const auto blocks = static_cast<int>(gridDim.x);
  const int width = sub_panel.width();
  const int row = block * tile_rows + thread;
  const bool has_row = thread < tile_rows && row < sub_panel.local_panel.rows;
  double* const stored =
      sub_panel.local_panel.data + sub_panel.begin * sub_panel.local_panel.stride + row;
  if (thread < 2) mbarriers[thread].set_up();
  cuda::cluster_sync();
  RotatingRow mine;
  mine.each([&](int c, double& value) {
    value = has_row && c < width ? __ldcg(stored + c * sub_panel.local_panel.stride) : 0;
  });

  for (int j = 0; j < width; ++j) {
    ArgMax own;
    own.consider(mine.values[0], row);
    const int leader = own.best_row_of_warp();
    if (leader == no_pivot ? lane == 0 : own.row == leader) {
      leading_keys[warp] = own.key;
      leading_rows[warp] = own.row;
    }
    __syncthreads();
    const int other = lane % max_cluster_blocks;
    const int best = ArgMax{leading_keys[other], leading_rows[other]}.best_row_of_warp();
    if (has_row && row == best) mine.each([&](int c, double& value) { candidate[c] = value; });
    __syncthreads();

    cuda::ClusterMbarrier& mbarrier = mbarriers[j % 2];
    ClusterCandidate* const received = block_messages[j % 2];
    if (warp < blocks) {
      const bool is_valid = best != no_pivot && j + lane < width;
      mbarrier.send(warp, &received[block].values[lane], is_valid ? candidate[lane] : 0);
      if (lane == 0) mbarrier.send(warp, &received[block].row, __hiloint2double(0, best));
    }
    if (thread == 0)
      mbarrier.expect(blocks * (max_sub_panel_width + 1) * static_cast<int>(sizeof(double)));
    if (thread >= tile_rows) continue;
    mbarrier.await(j / 2);
    ArgMax theirs;
    if (lane < blocks)
      theirs.consider(received[lane].values[0], __double2loint(received[lane].row));
    const int at = theirs.best_row_of_warp();
    const int winner = __ffs(static_cast<int>(__ballot_sync(~0U, theirs.row == at))) - 1;
    if (row == at) mine.each([](int /*c*/, double& value) { value = 0; });
    mine.eliminate(received[winner].values);
    if (thread == 0) chosen[j] = at;
    const int column = (j + lane) % max_sub_panel_width;
    if (warp == 0 && block == winner && at != no_pivot && column < width) {
      *sub_panel.pivot_rows.at(j, sub_panel.begin + column) = candidate[lane];
    }
  }
  __syncthreads();

  mine.each([&](int c, double& value) {
    const int column = c - (max_sub_panel_width - width);
    if (has_row && column >= 0) stored[column * sub_panel.local_panel.stride] = value;
  });
  if (block == 0 && thread < width) {
    const int at = chosen[thread];
    sub_panel.pivots[sub_panel.begin + thread] =
        at != no_pivot ? sub_panel.global_row(at) : no_pivot;
  }
  collect_pivot_rows(sub_panel, chosen);
  cuda::cluster_sync();  // No block may exit while a store to its shared memory is in flight.
}

}  // namespace assay::dense
