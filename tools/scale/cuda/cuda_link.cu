#include <algorithm>
#include <vector>

#include "platform/backend/cuda/runtime/launch.cuh"
#include "platform/device/buffer.hpp"
#include "scale/simulated_link.hpp"

// These kernels occupy as much of the GPU as NCCL's do. They have as many blocks, and each block
// has so many threads and so much shared memory that no GEMM can share its SM.

namespace assay::scale {
namespace {

constexpr int link_threads = 512;
constexpr int link_shared_bytes = 80 << 10;
constexpr std::int64_t min_block_bytes = 64 << 10;

__device__ void wait_until(std::int64_t end_ns) {
  while (cuda::now_ns() < end_ns) {
  }
}

__device__ std::int64_t to_ns(double seconds) { return static_cast<std::int64_t>(1e9 * seconds); }

template <class Word>
__global__ void __launch_bounds__(link_threads) transfer_kernel(Transfer transfer, double time_s) {
  constexpr int batch = 16;
  const std::int64_t end_ns = threadIdx.x == 0 ? cuda::now_ns() + to_ns(time_s) : 0;
  const std::int64_t words = transfer.bytes / std::int64_t{sizeof(Word)};
  const std::int64_t ring = Transfer::ring_bytes / std::int64_t{sizeof(Word)} - 1;
  const std::int64_t from_mask = transfer.from_is_ring ? ring : -1;
  const std::int64_t to_mask = transfer.to_is_ring ? ring : -1;
  const std::int64_t step = std::int64_t{gridDim.x} * link_threads;
  for (std::int64_t first = cuda::thread_index(); first < words; first += batch * step) {
    Word held[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const std::int64_t i = first + k * step;
      if (i < words) held[k] = static_cast<const Word*>(transfer.from)[i & from_mask];
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const std::int64_t i = first + k * step;
      if (i < words) static_cast<Word*>(transfer.to)[i & to_mask] = held[k];
    }
  }
  if (threadIdx.x == 0) wait_until(end_ns);
  __syncthreads();
}

__global__ void __launch_bounds__(link_threads)
    delay_kernel(const std::int64_t* ns, double factor) {
  if (threadIdx.x == 0)
    wait_until(cuda::now_ns() + to_ns(1e-9 * factor * static_cast<double>(*ns)));
  __syncthreads();
}

__global__ void clock_kernel(std::int64_t* ns, bool starts) {
  *ns = cuda::now_ns() - (starts ? 0 : *ns);
}

class CudaLink final : public SimulatedLink {
 public:
  CudaLink(Device& device, Stream& stream, int max_blocks)
      : stream_(cuda::queue_of(stream).stream),
        max_blocks_(max_blocks),
        measured_ns_(device, std::vector<std::int64_t>(clocks)) {}

  void send(const Transfer& transfer, const Cost& cost) override {
    const auto places = reinterpret_cast<std::uintptr_t>(transfer.to) |
                        reinterpret_cast<std::uintptr_t>(transfer.from) | transfer.bytes;
    const auto blocks = std::clamp<std::int64_t>(transfer.bytes / min_block_bytes, 1, max_blocks_);
    occupy(places % 16 == 0  ? transfer_kernel<uint4>
           : places % 8 == 0 ? transfer_kernel<uint2>
                             : transfer_kernel<unsigned>,
           blocks, transfer, cost.total_s());
  }
  void call_host() override {
    cuda::check(cudaLaunchHostFunc(stream_, [](void* /*nothing*/) {}, nullptr), "queue a callback");
  }

  void start(int clock) override { stamp(clock, true); }
  void stop(int clock) override { stamp(clock, false); }
  void delay(int clock, double factor) override {
    occupy(delay_kernel, 1, measured_ns_.data() + clock, factor);
  }

 private:
  void stamp(int clock, bool starts) {
    cuda::launch({stream_, false}, clock_kernel, 1, 1, measured_ns_.data() + clock, starts);
  }

  template <class Kernel, class... Arguments>
  void occupy(Kernel kernel, std::int64_t blocks, Arguments... arguments) {
    cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     link_shared_bytes),
                "raise a kernel's shared memory");
    kernel<<<blocks, link_threads, link_shared_bytes, stream_>>>(arguments...);
    cuda::check(cudaGetLastError(), "launch a kernel");
  }

  cudaStream_t stream_;
  int max_blocks_;
  Buffer<std::int64_t> measured_ns_;
};

}  // namespace

extern "C" const decltype(make_simulated_link)::Factory assay_cuda_scale_link =
    [](Device& device, Stream& stream, int max_blocks) -> decltype(make_simulated_link)::Made {
  return std::make_unique<CudaLink>(device, stream, max_blocks);
};

}  // namespace assay::scale
