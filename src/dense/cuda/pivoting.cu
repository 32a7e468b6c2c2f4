#include <cooperative_groups.h>

#include <algorithm>
#include <vector>

#include "backend/cuda/runtime/launch.cuh"
#include "dense/pivoting.hpp"

// Here a Bid's index is a row of the leaf's `tall`.

namespace assay::dense {
namespace {

constexpr int leaf_threads = 512;

__device__ Bid no_bid() { return {0, no_pivot}; }

template <class T>
__device__ void consider(Bid& best, T value, int row) {
  // A thread's rows ascend, so the first of equals stays. A NaN compares false.
  const double magnitude = fabs(value);
  if (magnitude > best.key) best = {magnitude, row};
}

__device__ Bid best_of_warp(Bid bid) {
  for (int distance = cuda::warp / 2; distance > 0; distance /= 2) {
    const Bid other{__shfl_xor_sync(~0U, bid.key, distance),
                    __shfl_xor_sync(~0U, static_cast<int>(bid.index), distance)};
    if (other.beats(bid)) bid = other;
  }
  return bid;
}

/// Every thread gets the result. It is a barrier, and two calls need another between them.
__device__ Bid best_of_block(Bid bid) {
  __shared__ Bid of_warps[leaf_threads / cuda::warp];
  bid = best_of_warp(bid);
  if (threadIdx.x % cuda::warp == 0) of_warps[threadIdx.x / cuda::warp] = bid;
  __syncthreads();
  return best_of_warp(of_warps[threadIdx.x % (leaf_threads / cuda::warp)]);
}

/// Every thread of a warp gets the best of all blocks' bids. They are read past the first-level
/// cache, which does not see other blocks' writes.
__device__ Bid best_of_grid(const Bid* bids) {
  Bid best = no_bid();
  for (unsigned block = threadIdx.x % cuda::warp; block < gridDim.x; block += cuda::warp) {
    const Bid bid{__ldcg(&bids[block].key), __ldcg(&bids[block].index)};
    if (bid.beats(best)) best = bid;
  }
  return best_of_warp(best);
}

template <class T>
__device__ T reciprocal_of(T pivot) {
  return pivot != 0 ? 1 / pivot : 0;
}

/// Eliminates a column from one row, whose values from that column on lie `step` apart.
template <class T>
__device__ void eliminate(T* row, std::int64_t step, int count, T reciprocal, const T* pivot_row) {
  const T l = row[0] * reciprocal;
  row[0] = l;
  for (int c = 1; c < count; ++c) row[c * step] -= l * pivot_row[c];
}

/// The last block to finish makes the offer, when all have read the one before.
template <class T>
__global__ void __launch_bounds__(leaf_threads)
    pivot_step_kernel(Leaf<T> leaf, int j, Offer<T> offer, Bid* bids, unsigned* arrivals) {
  __shared__ T pivot_row[cuda::warp];
  __shared__ bool is_last;
  const Matrix<T> tall = leaf.tall;
  const int thread = static_cast<int>(threadIdx.x);
  const bool has_pivot = j > leaf.begin;
  const int count = leaf.end - (j - 1);
  const int chosen = has_pivot ? leaf.row_in_tall(offer.bid->index) : -1;
  if (has_pivot && thread < count) pivot_row[thread] = offer.values()[j - 1 + thread];
  if (has_pivot && blockIdx.x == 0) {
    if (thread == 0) leaf.pivots[j - 1] = offer.bid->index;
    for (int c = thread; c < tall.columns; c += leaf_threads) {
      *leaf.top.at(j - 1, c) = offer.values()[c];
      if (chosen >= 0) *tall.at(chosen, c) = 0;
    }
  }
  __syncthreads();

  Bid best = no_bid();
  const T reciprocal = has_pivot ? reciprocal_of(pivot_row[0]) : 0;
  for (int i = static_cast<int>(cuda::thread_index()); i < tall.rows;
       i += static_cast<int>(gridDim.x) * leaf_threads) {
    if (i == chosen) continue;
    if (has_pivot) eliminate(tall.at(i, j - 1), tall.stride, count, reciprocal, pivot_row);
    if (j < leaf.end) consider(best, *tall.at(i, j), i);
  }
  if (j == leaf.end) return;

  __threadfence();
  best = best_of_block(best);
  if (thread == 0) {
    bids[blockIdx.x] = best;
    __threadfence();
    is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  best = best_of_grid(bids);
  const auto row = static_cast<int>(best.index);
  if (thread == 0) *offer.bid = {best.key, row != no_pivot ? leaf.global_row(row) : no_pivot};
  for (int c = thread; c < tall.columns; c += leaf_threads) {
    offer.values()[c] = row != no_pivot ? __ldcg(tall.at(row, c)) : 0;
  }
}

/// Each block holds `tile_rows` rows. For each column, every block posts its best row, and after
/// one barrier reads the winner's. Posts alternate between two sets, as a block may be a column
/// ahead.
template <class T>
__global__ void __launch_bounds__(leaf_threads)
    fused_leaf_kernel(Leaf<T> leaf, int tile_rows, Bid* bids, T* offered_rows) {
  extern __shared__ double tile_memory[];
  __shared__ T pivot_row[cuda::warp];
  __shared__ int chosen[cuda::warp];
  const Matrix<T> tall = leaf.tall;
  const int thread = static_cast<int>(threadIdx.x);
  const int width = leaf.end - leaf.begin;
  const int first = static_cast<int>(blockIdx.x) * tile_rows;
  const Matrix<T> tile{reinterpret_cast<T*>(tile_memory), min(tile_rows, tall.rows - first), width,
                       tile_rows, Order::column_major};

  Bid best = no_bid();
  for (int i = thread; i < tile.rows; i += leaf_threads) {
#pragma unroll 8
    for (int c = 0; c < width; ++c) *tile.at(i, c) = *tall.at(first + i, leaf.begin + c);
    consider(best, *tile.at(i, 0), first + i);
  }

  for (int j = 0; j < width; ++j) {
    const std::int64_t set = std::int64_t{j % 2} * gridDim.x;
    best = best_of_block(best);
    if (thread == 0) bids[set + blockIdx.x] = best;
    if (thread < width && best.index != no_pivot) {
      offered_rows[(set + blockIdx.x) * cuda::warp + thread] = *tile.at(best.index - first, thread);
    }
    cooperative_groups::this_grid().sync();

    if (thread < cuda::warp) {
      const auto row = static_cast<int>(best_of_grid(bids + set).index);
      const bool has_value = row != no_pivot && thread < width;
      pivot_row[thread] =
          has_value ? __ldcg(&offered_rows[(set + row / tile_rows) * cuda::warp + thread]) : 0;
      if (thread == 0) chosen[j] = row;
      if (blockIdx.x == 0 && thread < width) {
        *leaf.top.at(leaf.begin + j, leaf.begin + thread) = pivot_row[thread];
      }
    }
    __syncthreads();

    best = no_bid();
    const T reciprocal = reciprocal_of(pivot_row[j]);
    for (int i = thread; i < tile.rows; i += leaf_threads) {
      if (first + i == chosen[j]) {
        for (int c = 0; c < width; ++c) *tile.at(i, c) = 0;
        continue;
      }
      eliminate(tile.at(i, j), tile_rows, width - j, reciprocal, pivot_row + j);
      if (j + 1 < width) consider(best, *tile.at(i, j + 1), first + i);
    }
  }

  for (int i = thread; i < tile.rows; i += leaf_threads) {
    for (int c = 0; c < width; ++c) *tall.at(first + i, leaf.begin + c) = *tile.at(i, c);
  }
  if (blockIdx.x == 0 && thread < width) {
    const int row = chosen[thread];
    leaf.pivots[leaf.begin + thread] = row != no_pivot ? leaf.global_row(row) : no_pivot;
  }
  // The pivot rows' values in the panel's other columns.
  for (std::int64_t item = cuda::thread_index(); item < std::int64_t{width} * tall.columns;
       item += std::int64_t{gridDim.x} * leaf_threads) {
    const auto j = static_cast<int>(item % width);
    const auto c = static_cast<int>(item / width);
    if (c >= leaf.begin && c < leaf.end) continue;
    const int row = chosen[j];
    *leaf.top.at(leaf.begin + j, c) = row != no_pivot ? *tall.at(row, c) : 0;
    if (row != no_pivot) *tall.at(row, c) = 0;
  }
}

int ceiling(int count, int divisor) { return (count + divisor - 1) / divisor; }

template <class T>
class GpuPivoting final : public Pivoting<T> {
 public:
  GpuPivoting(Device& device, Stream& stream)
      : queue_(cuda::queue_of(stream)),
        multiprocessors_(cuda::attribute(cudaDevAttrMultiProcessorCount)),
        // Less the kernel's own variables.
        tile_bytes_(cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 2048),
        bids_(device, std::int64_t{2} * multiprocessors_),
        offered_rows_(device, bids_.size() * cuda::warp),
        arrivals_(device, std::vector<unsigned>{0}) {
    cuda::check(cudaFuncSetAttribute(fused_leaf_kernel<T>,
                                     cudaFuncAttributeMaxDynamicSharedMemorySize, tile_bytes_),
                "raise a kernel's shared memory");
  }

  int leaf_width() const override { return 16; }
  void pivot_step(const Leaf<T>& leaf, int j, Offer<T> offer) override {
    cuda::launch(queue_, pivot_step_kernel<T>, blocks_for_rows(leaf.tall.rows), leaf_threads, leaf,
                 j, offer, bids_.data(), arrivals_.data());
  }

  int lone_leaf_width(int rows) const override {
    const int width = fused_width(rows);
    return width > 0 ? width : leaf_width();
  }
  void factor_leaf(const Leaf<T>& leaf, Offer<T> offer) override {
    if (fused_width(leaf.tall.rows) > 0) {
      factor_fused(leaf);
    } else {
      Pivoting<T>::factor_leaf(leaf, offer);
    }
  }

 private:
  int blocks_for_rows(int rows) const {
    return std::clamp(ceiling(rows, leaf_threads), 1, multiprocessors_);
  }

  /// The blocks whose shared memory a leaf needs.
  int least_blocks(int rows, int width) const {
    return ceiling(rows, tile_bytes_ / static_cast<int>(sizeof(T)) / width);
  }

  /// A leaf mostly waits, and each of its blocks keeps a multiprocessor from the update. On an
  /// H100, 12 or 40 blocks are 1 to 3% slower than these 22.
  int few_blocks() const { return ceiling(multiprocessors_, 6); }

  /// The width of a leaf of so many rows, or 0 if none fits the GPU's shared memory.
  int fused_width(int rows) const {
    int width = cuda::warp;  // A warp holds a row of a leaf.
    while (width > 8 && least_blocks(rows, width) > few_blocks()) width /= 2;
    while (width > 0 && least_blocks(rows, width) > multiprocessors_) width /= 2;
    return width;
  }

  /// One kernel, which keeps the leaf in shared memory.
  void factor_fused(const Leaf<T>& leaf) {
    const int rows = leaf.tall.rows;
    const int blocks = std::max(std::min(few_blocks(), blocks_for_rows(rows)),
                                least_blocks(rows, fused_width(rows)));
    const int tile_rows = ceiling(rows, blocks);
    cudaLaunchAttribute together{};
    together.id = cudaLaunchAttributeCooperative;
    together.val.cooperative = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(ceiling(leaf.tall.rows, tile_rows));
    config.blockDim = dim3(leaf_threads);
    config.dynamicSmemBytes = sizeof(T) * tile_rows * (leaf.end - leaf.begin);
    config.stream = queue_.stream;
    config.attrs = &together;
    config.numAttrs = 1;
    cuda::check(cudaLaunchKernelEx(&config, fused_leaf_kernel<T>, leaf, tile_rows, bids_.data(),
                                   offered_rows_.data()),
                "launch a kernel");
  }

  cuda::Queue queue_;
  int multiprocessors_;
  int tile_bytes_;
  Buffer<Bid> bids_;
  Buffer<T> offered_rows_;
  Buffer<unsigned> arrivals_;
};

}  // namespace

extern "C" const decltype(make_pivoting)::Factory assay_cuda_dense_pivoting =
    [](Device& device, Stream& stream) -> decltype(make_pivoting)::Made {
  return std::make_unique<GpuPivoting<double>>(device, stream);
};

}  // namespace assay::dense
