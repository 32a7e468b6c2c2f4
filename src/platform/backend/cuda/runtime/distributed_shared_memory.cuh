#pragma once

#include <cstdint>

// Asynchronous stores into the distributed shared memory of a thread block cluster (sm_90 and
// later). The receiver's mbarrier counts the bytes that arrive, so no fence is needed.

namespace assay::cuda {

__device__ inline void cluster_sync() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

/// An mbarrier that must have the same shared memory address in every block of the cluster. It is
/// reused in successive rounds.
class ClusterMbarrier {
 public:
  /// One thread must call this before a cluster_sync() that precedes the first use.
  __device__ void set_up() {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address(this)) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#endif
  }

  /// Stores `value` at `place` in the shared memory of `block`, and signals that block's mbarrier.
  __device__ void send([[maybe_unused]] int block, [[maybe_unused]] double* place,
                       [[maybe_unused]] double value) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.f64 [%0], %1, [%2];" ::"r"(
            address(place, block)),
        "d"(value), "r"(address(this, block))
        : "memory");
#endif
  }

  /// Sets the bytes that complete this round. One thread must call this in each round.
  __device__ void expect([[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(this)),
                 "r"(bytes)
                 : "memory");
#endif
  }

  __device__ void await([[maybe_unused]] int round) {
#if __CUDA_ARCH__ >= 900
    for (unsigned has_arrived = 0; has_arrived == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
          "selp.u32 %0, 1, 0, p; }"
          : "=r"(has_arrived)
          : "r"(address(this)), "r"(round % 2)
          : "memory");
    }
#endif
  }

 private:
#if __CUDA_ARCH__ >= 900
  __device__ static unsigned address(const void* place) {
    return static_cast<unsigned>(__cvta_generic_to_shared(place));
  }
  __device__ static unsigned address(const void* place, int block) {
    unsigned there = 0;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(address(place)), "r"(block));
    return there;
  }
#endif

  [[maybe_unused]] std::uint64_t barrier_;
};

}  // namespace assay::cuda
