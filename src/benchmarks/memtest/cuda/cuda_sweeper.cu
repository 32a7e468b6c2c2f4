#include "benchmarks/memtest/sweeper.hpp"
#include "platform/backend/cuda/runtime/launch.cuh"

namespace assay::memtest::gpu {

__device__ inline unsigned atomic_inc(unsigned* count) { return atomicAdd(count, 1U); }
__device__ inline void atomic_or(unsigned* mask, unsigned bits) { atomicOr(mask, bits); }

#define ON_ANY_DEVICE __device__ inline
#define IN_DEVICE_MEMORY
#include "benchmarks/memtest/checking.h"

constexpr int threads = 256;
/// The 16-byte accesses that each thread has in flight.
constexpr int loads = 2;
constexpr int tile_packs = threads * loads;

/// Sweeps a slice with one thread block for each tile of 8 KiB. Blocks start in about the order of
/// their numbers, so the sweep's direction holds between tiles that are not resident together.
template <bool checks>
__global__ void __launch_bounds__(threads) sweep_kernel(const Sweep sweep, const Slice slice) {
  auto* const packs = reinterpret_cast<ulonglong2*>(slice.words);
  const std::int64_t count = slice.count / 2;
  const std::int64_t tile = sweep.descends != 0 ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const std::int64_t first = tile * tile_packs + threadIdx.x;
  ulonglong2 seen[loads] = {};
#pragma unroll
  for (std::int64_t k = 0; k < loads; ++k) {
    const std::int64_t i = first + k * threads;
    if (checks && i < count) seen[k] = packs[i];
  }
#pragma unroll
  for (std::int64_t k = 0; k < loads; ++k) {
    const std::int64_t i = first + k * threads;
    if (i >= count) break;
    const Word index = slice.first_index + 2 * i;
    // Checking first makes the store wait for the load. A store that meets its own pending load in
    // the L2 cache halves the bandwidth.
    if constexpr (checks) {
      check_word(sweep.expected, index, seen[k].x, slice.report);
      check_word(sweep.expected, index + 1, seen[k].y, slice.report);
    }
    packs[i] = {pattern_word(sweep.written, index), pattern_word(sweep.written, index + 1)};
  }
}

class CudaSweeper final : public Sweeper {
 public:
  explicit CudaSweeper(Device& device) : device_(device), queue_(cuda::queue_of(device)) {
    cuda::check(cudaGetDevice(&gpu_), "name the GPU");
    // This loads the kernels now, before the test takes all free memory.
    for (const auto kernel : {sweep_kernel<false>, sweep_kernel<true>}) {
      cudaFuncAttributes attributes{};
      cuda::check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    }
  }

  void run(const Sweep& sweep, std::span<const Slice> slices) override {
    cuda::check(cudaSetDevice(gpu_), "select the GPU");
    const auto kernel = sweep.checks != 0 ? sweep_kernel<true> : sweep_kernel<false>;
    for (const Slice& slice : slices) {
      // The kernel has no PDL prologue, so its launches must not overlap.
      cuda::launch({queue_.stream, false}, kernel, cuda::blocks_for(slice.count / 2, tile_packs),
                   threads, sweep, slice);
    }
    device_.stream().synchronize();
  }

 private:
  Device& device_;
  cuda::Queue queue_;
  int gpu_ = 0;
};

extern "C" const decltype(make_sweeper)::Factory assay_cuda_memtest_sweeper =
    [](Device& device) -> decltype(make_sweeper)::Made {
  return std::make_unique<CudaSweeper>(device);
};

}  // namespace assay::memtest::gpu
