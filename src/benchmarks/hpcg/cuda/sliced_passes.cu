#include <algorithm>

#include "benchmarks/hpcg/cuda/sliced_row.cuh"
#include "benchmarks/hpcg/cuda/sweep_chains.hpp"

// The tuned SymGS and SpMV kernels. A slice stores its rows' parts consecutively, so every kernel
// reads one contiguous run of entries. With programmatic dependent launch, a thread loads its run
// into registers while the previous kernel is still ending, and only the vector loads wait for that
// kernel.

namespace assay::hpcg {
namespace {

/// Calls `body` with the rows of a level's slices as a compile-time constant.
template <class Body>
void with_slice_rows(const Sliced& a, Body body) {
  with_one_of<gpu_slice_rows, CudaSlicedOps::large_slice_rows>(a.slice_rows, body);
}

/// Prefetches into L2. This is safe before the previous kernel has ended, because the L2 cache is
/// coherent.
__device__ void prefetch(const double* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Prefetches a contiguous run of the matrix into L2, marked to be evicted first.
template <class T>
__device__ void prefetch_run([[maybe_unused]] const T* first, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  std::uint64_t policy = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(first),
               "r"(static_cast<unsigned>(count * sizeof(T))), "l"(policy));
#endif
}

struct Waves {
  int wave = 0;   ///< The number of blocks that the GPU runs at once.
  int ahead = 0;  ///< The number of slices to prefetch beyond the first wave.
};

/// When the previous kernel ends, the first wave of blocks already has its matrix entries and reads
/// x from the cache, so DRAM would be idle. To keep DRAM busy, each of the last `ahead` blocks of
/// that wave prefetches one slice of the second wave. A sweep in two chains is faster without this.
template <int slice_rows>
__device__ void prefetch_next_wave(const ColourRows& a, Waves waves) {
  const auto block = static_cast<int>(blockIdx.x);
  const int slice = block + waves.ahead;
  if (threadIdx.x > 0 || block >= waves.wave || slice < waves.wave ||
      slice >= static_cast<int>(gridDim.x))
    return;
  const std::int64_t first = std::int64_t{slice} * row_entries * slice_rows;
  prefetch_run(a.columns + first, a.width * slice_rows);
  prefetch_run(a.values + first, a.width * slice_rows);
}

/// The threads that an SM must hold, which limits their registers. Without this bound, some kernels
/// take a few registers more and lose a third of their occupancy.
constexpr int resident_threads(Sweep sweep, int capacity) {
  if (capacity > 17 || sweep == Sweep::resume_lower) return 512;
  return capacity > 10 ? 768 : 1024;
}

/// Relaxes the rows of `a` from `begin` on.
template <Sweep sweep, int capacity, int slice_rows>
__global__ void __launch_bounds__(slice_rows, resident_threads(sweep, capacity) / slice_rows)
    sweep_kernel(ColourRows a, int begin, Waves waves, Operands v) {
  cuda::pdl_launch_dependents();
  const auto i = static_cast<int>(blockIdx.x * slice_rows + threadIdx.x);
  const int row = a.first_row + i;
  const std::int64_t first = std::int64_t{blockIdx.x} * row_entries * slice_rows + threadIdx.x;
  const Entries<capacity, slice_rows> entries(a.columns + first, a.values + first, a.width);
  const double d = __ldcs(a.diagonal + row);
  prefetch((sweep == Sweep::finish_upper ? v.x : v.r) + row);
  if (sweep == Sweep::resume_lower) prefetch(v.u + row);
  cuda::pdl_wait();
  prefetch_next_wave<slice_rows>(a, waves);

  const Relaxation<sweep> relaxation(v, row);
  const double2 sums = entries.multiply(writes_t(sweep) ? a.lower_width : capacity, a.width, v.x);
  if (i >= begin && i < a.rows) relaxation.finish(v, d, sums);
}

/// The colours that one launch works on. Consecutive blocks take slices of different colours,
/// round-robin, so the launch moves through the subdomain once: each part of x is fetched once, and
/// is then found in the L2 cache.
struct Colours {
  struct Colour {
    int first_slice;
    int slices;
    int width;
  };
  std::array<Colour, CudaSlicedOps::max_colours> list;
  int count;
  int max_slices;

  Colours(const SliceLayout& layout, bool coarse_only, Parts parts)
      : list{}, count(0), max_slices(0) {
    for (const Segment& segment : layout.segments) {
      if (coarse_only && !segment.is_coarse()) continue;
      list.at(count++) = {segment.first_row / layout.slice_rows, segment.slices,
                          width_of(segment, parts)};
      max_slices = std::max(max_slices, segment.slices);
    }
  }
  unsigned blocks() const { return static_cast<unsigned>(count) * max_slices; }

  __device__ const Colour& mine() const { return list[blockIdx.x % count]; }
  /// The calling block's slice of the level, or -1 if the block's colour has no slices left.
  __device__ int my_slice() const {
    const auto slice = static_cast<int>(blockIdx.x / count);
    return slice < mine().slices ? mine().first_slice + slice : -1;
  }
};

template <SpmvKind spmv, int slice_rows>
__global__ void __launch_bounds__(slice_rows)
    spmv_kernel(Sliced a, const __grid_constant__ Colours colours, Operands v, double* partials) {
  cuda::pdl_launch_dependents();
  const int slice = colours.my_slice();
  if (slice < 0) {
    cuda::pdl_wait();
    if (partials != nullptr && threadIdx.x == 0) partials[blockIdx.x] = 0;
    return;
  }
  const int row = slice * slice_rows + static_cast<int>(threadIdx.x);
  const int width = spmv == SpmvKind::swept_residual ? colours.mine().width : row_entries;
  const std::int64_t first = std::int64_t{slice} * row_entries * slice_rows + threadIdx.x;
  const Entries<row_entries, slice_rows> entries(a.columns + first, a.values + first, width);
  const double d = __ldcs(a.diagonal + row);
  cuda::pdl_wait();

  const double x = v.x[row];
  const double r = spmv == SpmvKind::multiply ? 0 : load_once(v.r + row);
  const double u = spmv == SpmvKind::swept_residual ? load_once(v.u + row) : 0;
  const int coarse_row =
      spmv == SpmvKind::multiply || spmv == SpmvKind::jacobi ? -1 : a.coarse_rows[row];
  const double ax = d * x + entries.multiply(width, v.x);
  if constexpr (spmv == SpmvKind::multiply) {
    store_once(v.y + row, ax);
    if (partials != nullptr) store_block_sum<slice_rows>(x * ax, partials);
  } else if constexpr (spmv == SpmvKind::jacobi) {
    store_once(v.y + row, x + v.omega * (r - ax) / d);
  } else {
    if (spmv == SpmvKind::residual) store_once(v.y + row, r - ax);
    if (coarse_row >= 0) v.coarse[coarse_row] = r - u - ax;
  }
}

__global__ void prolong_kernel(Sliced a, const __grid_constant__ Colours colours,
                               const double* coarse_x, bool add, double* x) {
  cuda::pdl_launch_and_wait();
  const int slice = colours.my_slice();
  if (slice >= 0)
    prolong_row(a, coarse_x, add, x, slice * a.slice_rows + static_cast<int>(threadIdx.x));
}

/// The sweep kernel with the fewest registers that still holds `width` entries.
template <Sweep sweep, int slice_rows>
auto sweep_kernel_for(int width) {
  constexpr Parts parts = parts_of(sweep);
  if constexpr (parts.end - parts.first < part::count) {
    if (width <= 4) return sweep_kernel<sweep, 4, slice_rows>;
    if (width <= 10) return sweep_kernel<sweep, 10, slice_rows>;
    if (width <= 17) return sweep_kernel<sweep, 17, slice_rows>;
  }
  return sweep_kernel<sweep, row_entries, slice_rows>;
}

}  // namespace

int CudaSlicedOps::wave_of(const void* kernel, int threads) {
  int& blocks = waves_[kernel];
  if (blocks > 0) return blocks;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0),
              "examine a kernel");
  return blocks *= cuda::attribute(cudaDevAttrMultiProcessorCount);
}

void CudaSlicedOps::sweep(const SliceLayout& layout, const Sliced& a, Sweep sweep,
                          const Operands& v, const SweepCallback& callback) {
  if (fits_cluster(layout)) {
    if (callback) callback(0);
    return sweep_in_cluster(layout, a, sweep, v);
  }
  const int colours = static_cast<int>(layout.segments.size());
  SweepChains chains(main_, *side_, layout);
  for (int step = colours_skipped(sweep); step < colours; ++step) {
    const Segment& segment = layout.segments[is_forward(sweep) ? step : colours - 1 - step];
    const ColourRows rows = rows_for_sweep(a, segment, sweep);
    void (*kernel)(ColourRows, int, Waves, Operands) = nullptr;
    with_constant(sweep, [&](auto kind) {
      with_slice_rows(a, [&](auto slice_rows) {
        kernel = sweep_kernel_for<decltype(kind)::value, decltype(slice_rows)::value>(rows.width);
      });
    });
    Waves waves;
    if (queue_.overlap_launches && rows.width > 0 && !chains.are_used()) {
      waves.wave = wave_of(reinterpret_cast<const void*>(kernel), a.slice_rows);
      waves.ahead = std::min(waves.wave, prefetch_entries_ / (a.slice_rows * rows.width));
    }
    chains.queue(segment, [&](const cuda::Queue& queue, int begin, int end) {
      const ColourRows part = rows.slices_around(begin, end, a.slice_rows);
      cuda::launch(queue, kernel, cuda::blocks_for(part.rows, a.slice_rows), a.slice_rows, part,
                   begin % a.slice_rows, waves, v.for_rows_of(segment));
    });
    if (step == 0 && callback) {
      chains.join();
      callback(rows.rows);
    }
  }
  chains.join();
}

void CudaSlicedOps::spmv(const SliceLayout& layout, const Sliced& a, SpmvKind spmv,
                         const Operands& v) {
  const Colours colours(layout, is_coarse_only(spmv), parts_of(spmv));
  double* partials = v.dot != nullptr ? reducer_.partials() : nullptr;
  with_constant(spmv, [&](auto kind) {
    with_slice_rows(a, [&](auto rows) {
      cuda::launch(queue_, spmv_kernel<decltype(kind)::value, decltype(rows)::value>,
                   colours.blocks(), a.slice_rows, a, colours, v, partials);
    });
  });
  if (v.dot != nullptr) reducer_.finish(colours.blocks(), false, v.dot);
}

void CudaSlicedOps::add_boundary(const Sliced& a, SpmvKind spmv, const Operands& v) {
  reducer_.sum<1>(
      a.boundary.count, [=] __device__(int i) { return add_boundary_row(a, spmv, v, i); },
      [] __device__(int, double term) { return term; }, true, v.dot);
}

void CudaSlicedOps::apply_halo_correction(const Sliced& a, const HaloCorrection& v) {
  cuda::for_each(queue_, a.boundary.count,
                 [=] __device__(int i) { apply_halo_correction_row(a, v, i); });
}

void CudaSlicedOps::restore_boundary(const Sliced& a, const HaloCorrection& v) {
  cuda::for_each(queue_, a.boundary.count,
                 [=] __device__(int i) { restore_boundary_row(a, v, i); });
}

void CudaSlicedOps::prolong(const SliceLayout& layout, const Sliced& a, const double* coarse_x,
                            bool add, double* x) {
  const Colours colours(layout, true, {});
  cuda::launch(queue_, prolong_kernel, colours.blocks(), a.slice_rows, a, colours, coarse_x, add,
               x);
}

}  // namespace assay::hpcg
