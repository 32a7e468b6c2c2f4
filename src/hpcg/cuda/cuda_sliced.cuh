#pragma once

#include <algorithm>
#include <map>

#include "hpcg/cuda/reduce.cuh"
#include "hpcg/tuned/sliced.hpp"

namespace assay::hpcg {

/// The tuned passes on the GPU. A block takes a slice, and a thread a row.
class CudaSlicedOps final : public SlicedOps {
 public:
  static constexpr int slice_rows = gpu_slice_rows;
  static constexpr int most_colours = 128;

  CudaSlicedOps(const cuda::Queue& queue, Reducer& reducer) : queue_(queue), reducer_(reducer) {}

  /// Measured on an H100. A colour needs 2^18 rows to fill the GPU. From a period of 16 on, the
  /// planes that a few colours in a row read stay in the L2 cache, and fewer iterations are needed
  /// (256^3: 711 GFLOP/s against 683). Shorter periods lose to eight colours. At 256^3, a period of
  /// 32 is 0.4% slower than 16, and one of 8 is 3% slower.
  Storage storage(const Box& box, bool for_jacobi) const override {
    const int period = std::min(box.rows() / (4 << 18) / 2 * 2, most_colours / 4);
    return {.ordering = for_jacobi || period < 16 ? eight_colours() : plane_ordering(period),
            .slice_rows = slice_rows};
  }
  std::vector<std::string> optimizations() const override;
  void convert(const SliceLayout& layout, const Sliced& a, const Box& box, const Csr& source,
               const int* coarse_position) override;
  void renumber(int n, const int* position, const int* from, int* to) override;
  void set_diagonal(const Sliced& a, int n, const double* natural) override;

  void sweep(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v,
             const Interlude& interlude) override;
  void product(const SliceLayout& layout, const Sliced& a, Product product,
               const Operands& v) override;
  void add_boundary(const Sliced& a, Product product, const Operands& v) override;
  void absorb_boundary(const Sliced& a, const Absorption& v) override;
  void restore_boundary(const Sliced& a, const Absorption& v) override;
  void prolong(const SliceLayout& layout, const Sliced& a, const double* coarse_x, bool add,
               double* x) override;

 private:
  /// The blocks of a sweep's kernel that run at once.
  int wave_of(const void* kernel);

  cuda::Queue queue_;
  Reducer& reducer_;
  std::map<const void*, int> waves_;
  /// A seventh of the L2 cache.
  int prefetch_entries_ = cuda::attribute(cudaDevAttrL2CacheSize) / 7 / 12;
};

}  // namespace assay::hpcg
