#pragma once

#include <algorithm>
#include <map>

#include "benchmarks/hpcg/cuda/reduce.cuh"
#include "benchmarks/hpcg/tuned/sliced.hpp"

namespace assay::hpcg {

/// The tuned kernels for CUDA. A thread block takes a slice, and a thread takes a row.
class CudaSlicedOps final : public SlicedOps {
 public:
  static constexpr int max_colours = 192;
  /// The rows of a slice on a large level. On an H100, that is 0.7% faster than gpu_slice_rows at
  /// 256^3 and 312^3, but 1.2% slower at 64^3.
  static constexpr int large_slice_rows = 256;

  CudaSlicedOps(Device& device, Reducer& reducer)
      : main_(device.stream()),
        side_(device.make_stream(Priority::normal)),
        queue_(cuda::queue_of(device)),
        reducer_(reducer) {}

  /// Chooses the colouring, by measurements on an H100. With a period of 16 or more, the planes
  /// that consecutive colours read stay in the L2 cache, and CG needs fewer iterations than with
  /// eight colours. Colours of about 180,000 rows are best: 256^3 is 1.4% slower with a period of
  /// 16 than with 24. A shorter period pays only on the finest level, by saving iterations: 152^3
  /// needs 50 with a period of 4, and 55 with eight colours.
  Storage storage(const Subdomain& subdomain, bool is_finest, bool for_jacobi) const override {
    const int longest = std::clamp(subdomain.rows() / (4 * 170'000) / 2 * 2, 2, max_colours / 4);
    // Take the shortest period with no more planes per colour than `longest` has, so that the
    // colours are of similar size.
    const int planes = (subdomain.size[2] + longest - 1) / longest;
    const int period = (subdomain.size[2] + 2 * planes - 1) / (2 * planes) * 2;
    return {.ordering = for_jacobi || period < (is_finest ? 4 : 16) ? eight_colours()
                                                                    : plane_ordering(period),
            .slice_rows = subdomain.rows() > 1'000'000 ? large_slice_rows : gpu_slice_rows};
  }
  std::vector<std::string> optimizations() const override;
  void convert(const SliceLayout& layout, const Sliced& a, const Subdomain& subdomain,
               const Csr& source, const int* coarse_position) override;
  void renumber(int n, const int* position, const int* from, int* to) override;
  void set_diagonal(const Sliced& a, int n, const double* natural) override;

  void sweep(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v,
             const SweepCallback& callback) override;
  void spmv(const SliceLayout& layout, const Sliced& a, SpmvKind spmv, const Operands& v) override;
  void add_boundary(const Sliced& a, SpmvKind spmv, const Operands& v) override;
  void apply_halo_correction(const Sliced& a, const HaloCorrection& v) override;
  void restore_boundary(const Sliced& a, const HaloCorrection& v) override;
  void prolong(const SliceLayout& layout, const Sliced& a, const double* coarse_x, bool add,
               double* x) override;

 private:
  /// The size of a sweep kernel's wave: how many of its thread blocks the GPU runs at once.
  int wave_of(const void* kernel, int threads);
  bool fits_cluster(const SliceLayout& layout) const;
  void sweep_in_cluster(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v);

  Stream& main_;
  std::unique_ptr<Stream> side_;  ///< For the second of SweepChains.
  cuda::Queue queue_;
  Reducer& reducer_;
  std::map<const void*, int> waves_;
  /// The matrix entries, of 12 bytes each, that a sweep in one chain prefetches: a ninth of the L2
  /// cache. On an H100, that gained such a sweep 3% at 312^3, and a fifth of the cache gained less.
  int prefetch_entries_ = cuda::attribute(cudaDevAttrL2CacheSize) / 9 / 12;
};

}  // namespace assay::hpcg
