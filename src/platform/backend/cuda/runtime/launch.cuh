#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "platform/backend/cuda/runtime/cuda_device.hpp"

// From sm_90 on, launch() uses programmatic dependent launch (PDL): a kernel may start while the
// previous one is still running, which hides the gap between them. Every thread of such a kernel
// must call pdl_wait() before it returns, writes memory, or reads memory that a queued
// kernel writes. Such memory must not be read through __ldg or `const __restrict__`.

namespace assay::cuda {

constexpr int warp = 32;

/// Lets the next kernel's blocks start as this kernel's blocks free their SMs.
__device__ inline void pdl_launch_dependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void pdl_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The PDL prologue of a kernel that has no work to do before the previous kernel ends.
__device__ inline void pdl_launch_and_wait() {
  pdl_launch_dependents();
  pdl_wait();
}

/// The same prologue for a long chain of kernels that shares the GPU with other streams. Only the
/// next kernel then waits on an SM, and not the whole chain.
__device__ inline void pdl_wait_and_launch() {
  pdl_wait();
  pdl_launch_dependents();
}

/// The GPU's global timer, in nanoseconds.
__device__ inline std::int64_t now_ns() {
  std::int64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
  return now;
}

__device__ inline std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

constexpr unsigned blocks_for(std::int64_t items, int per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

/// A kernel's thread blocks.
struct Grid {
  // NOLINTBEGIN(google-explicit-constructor)
  Grid(dim3 shape) : blocks(shape) {}
  Grid(unsigned count) : blocks(count) {}
  // NOLINTEND(google-explicit-constructor)
  /// Up to 8 blocks that form one thread block cluster (sm_90 and later).
  static Grid cluster(unsigned count) {
    Grid grid(count);
    grid.is_cluster = true;
    return grid;
  }

  dim3 blocks;
  bool is_cluster = false;
};

/// Queues a kernel, with PDL if the queue allows it. An empty grid launches nothing.
template <class... Parameters, class... Arguments>
void launch(const Queue& queue, void (*kernel)(Parameters...), Grid grid, int threads,
            const Arguments&... arguments) {
  if (grid.blocks.x == 0) return;
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = dim3(threads);
  config.stream = queue.stream;
  config.attrs = attributes;
  if (queue.overlap_launches) {
    cudaLaunchAttribute& overlap = attributes[config.numAttrs++];
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.is_cluster) {
    cudaLaunchAttribute& cluster = attributes[config.numAttrs++];
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {grid.blocks.x, 1, 1};
  }
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

template <class Body>
__global__ void for_each_kernel(std::int64_t count, Body body) {
  pdl_launch_and_wait();
  if (thread_index() < count) body(thread_index());
}

/// Queues a kernel that calls body(i) for 0 <= i < count, in any order.
template <class Body>
void for_each(const Queue& queue, std::int64_t count, Body body) {
  constexpr int threads = 256;
  launch(queue, for_each_kernel<Body>, blocks_for(count, threads), threads, count, body);
}

}  // namespace assay::cuda
