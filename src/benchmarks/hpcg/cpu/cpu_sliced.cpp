#include "benchmarks/hpcg/cpu/cpu_sliced.hpp"

#include <span>

#include "benchmarks/hpcg/cpu/slice_kernels.hpp"
#include "benchmarks/hpcg/cpu/threads.hpp"
#include "platform/backend/cpu/cpu_device.hpp"

namespace assay::hpcg {
namespace {

/// Divides the segments' slices evenly among the OpenMP threads, and calls body(segment, first
/// slice, end slice) for the calling thread's share.
template <class Body>
void for_my_slices(const std::vector<Segment>& segments, bool coarse_only, Body body) {
  const auto slices_of = [=](const Segment& s) {
    return coarse_only && !s.is_coarse() ? 0 : s.slices;
  };
  std::int64_t total = 0;
  for (const Segment& segment : segments) total += slices_of(segment);
  int first = static_cast<int>(total * omp_get_thread_num() / omp_get_num_threads());
  int end = static_cast<int>(total * (omp_get_thread_num() + 1) / omp_get_num_threads());
  for (const Segment& segment : segments) {
    const int slices = slices_of(segment);
    if (std::max(first, 0) < std::min(end, slices)) {
      body(segment, std::max(first, 0), std::min(end, slices));
    }
    first -= slices;
    end -= slices;
  }
}

/// Calls body(segment, i) for each row, padding included, in the calling thread's share of the
/// slices.
template <class Body>
void for_my_rows(const SliceLayout& layout, bool coarse_only, Body body) {
  for_my_slices(layout.segments, coarse_only, [&](const Segment& segment, int first, int end) {
    for (int i = first * cpu_slice_rows; i < end * cpu_slice_rows; ++i) body(segment, i);
  });
}

bool is_worth_threads(const Sliced& a) { return a.rows >= min_parallel_entries / 4; }

/// A half-sweep in which the threads share each colour, with a barrier after each. All threads of
/// the OpenMP team must call it.
void sweep_by_colours(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v) {
  const int colours = static_cast<int>(layout.colours.size());
  for (int step = colours_skipped(sweep); step < colours; ++step) {
    for_my_slices(layout.colours[is_forward(sweep) ? step : colours - 1 - step], false,
                  [&](const Segment& segment, int first, int end) {
                    sweep_slices(a, segment, first, end, sweep, v);
                  });
#pragma omp barrier
  }
}

/// A half-sweep with the result of sweep_by_colours(), but only one barrier. In slab_ordering(),
/// the planes that are relaxed last separate the slabs, so each thread streams through a slab of
/// its own.
void sweep_by_slabs(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v) {
  const auto find_plane = [&](int z) {
    return std::partition_point(layout.segments.begin(), layout.segments.end(),
                                [z](const Segment& segment) { return segment.first[2] < z; });
  };
  const int period = layout.period;
  const bool forward = is_forward(sweep);
  // Sweeps the planes from `first` to before `end`, counted from the separator below the thread's
  // slab. If the lowest slab starts below z = 0, its thread also takes what is left at the top.
  const auto sweep_planes = [&](int first, int end) {
    const int lowest_separator = layout.last_plane == 0 ? 0 : layout.last_plane - period;
    for (int z = lowest_separator + omp_get_thread_num() * period;
         z <= layout.segments.back().first[2]; z += omp_get_num_threads() * period) {
      const std::span segments(find_plane(z + first), find_plane(z + end));
      for (std::size_t i = 0; i < segments.size(); ++i) {
        const Segment& segment = segments[forward ? i : segments.size() - 1 - i];
        sweep_slices(a, segment, 0, segment.slices, sweep, v);
      }
    }
  };
  forward ? sweep_planes(1, period) : sweep_planes(0, 1);
#pragma omp barrier
  forward ? sweep_planes(0, 1) : sweep_planes(1, period);
}

/// Whether there is at most one slab for each thread, and the slabs keep at least 80% of the
/// threads busy.
bool suits_slabs(const SliceLayout& layout, int threads) {
  const int planes = layout.segments.back().first[2] + 1;
  return planes <= threads * layout.period && planes >= 0.8 * threads * layout.period;
}

class CpuSlicedOps final : public SlicedOps {
 public:
  // The period gives each thread one slab of planes. Slabs under eight planes converge worse, so
  // with many threads the period stays at 8 and the threads share planes, as long as each thread
  // has enough rows between two barriers.
  Storage storage(const Subdomain& subdomain, bool /*is_finest*/,
                  bool /*for_jacobi*/) const override {
    constexpr int min_rows_between_barriers = 512;
    constexpr int longest_period = 4096;  // A Tag has 16 bits.
    const int threads = omp_get_max_threads();
    const int affordable = subdomain.rows() / (4 * min_rows_between_barriers) / threads / 2 * 2;
    const int slab_planes = 2 * ((subdomain.size[2] + 2 * threads - 1) / (2 * threads));
    const int period = std::clamp(slab_planes, std::clamp(affordable, 2, 8), longest_period);
    return {.ordering = plane_ordering(period),
            .slice_rows = cpu_slice_rows,
            .plane_major = true,
            .parts_apart = true};
  }

  std::vector<std::string> optimizations() const override {
    return {"simd_" + simd_target(), "first_touch", "huge_pages_requested"};
  }

  void convert(const SliceLayout& layout, const Sliced& a, const Subdomain& subdomain,
               const Csr& source, const int* coarse_position) override {
#pragma omp parallel
    {
      for_my_rows(layout, false, [&](const Segment& s, int i) { number_row(a, s, subdomain, i); });
#pragma omp barrier
      for_my_rows(layout, false, [&](const Segment& s, int i) {
        convert_row(a, s, subdomain, source, coarse_position, i);
      });
#pragma omp for schedule(static)
      for (int i = 0; i < a.boundary.count; ++i) convert_boundary_row(a, source, i);
    }
  }
  void renumber(int n, const int* position, const int* from, int* to) override {
    for_each_entry(n, [=](int i) { to[i] = position[from[i]]; });
  }
  void set_diagonal(const Sliced& a, int n, const double* natural) override {
    for_each_entry(n, [=](int i) { a.diagonal[a.position[i]] = natural[i]; });
  }

  void sweep(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v,
             const SweepCallback& callback) override {
    // The callback comes before any row is swept. MPI makes no progress while the cores compute,
    // and sweep_by_slabs() has no point at which just the first colour is done.
    if (callback) callback(0);
#pragma omp parallel if (is_worth_threads(a))
    {
      const bool by_slabs = suits_slabs(layout, omp_get_num_threads());
      (by_slabs ? sweep_by_slabs : sweep_by_colours)(layout, a, sweep, v);
    }
  }

  void spmv(const SliceLayout& layout, const Sliced& a, SpmvKind spmv, const Operands& v) override {
    std::vector<double> dots(omp_get_max_threads());
#pragma omp parallel if (is_worth_threads(a))
    {
      double dot = 0;
      for_my_slices(layout.segments, is_coarse_only(spmv),
                    [&](const Segment& segment, int first, int end) {
                      dot += multiply_slices(a, segment, first, end, spmv, v);
                    });
      dots[omp_get_thread_num()] = dot;
    }
    if (v.dot != nullptr) *v.dot = std::accumulate(dots.begin(), dots.end(), 0.0);
  }

  void add_boundary(const Sliced& a, SpmvKind spmv, const Operands& v) override {
    const double dot =
        sum_entries(a.boundary.count, [&](int i) { return add_boundary_row(a, spmv, v, i); });
    if (v.dot != nullptr) *v.dot += dot;
  }

  void apply_halo_correction(const Sliced& a, const HaloCorrection& v) override {
    for_each_entry(a.boundary.count, [&](int i) { apply_halo_correction_row(a, v, i); });
  }
  void restore_boundary(const Sliced& a, const HaloCorrection& v) override {
    for_each_entry(a.boundary.count, [&](int i) { restore_boundary_row(a, v, i); });
  }

  void prolong(const SliceLayout& layout, const Sliced& a, const double* coarse_x, bool add,
               double* x) override {
#pragma omp parallel if (is_worth_threads(a))
    for_my_rows(layout, true, [&](const Segment& segment, int i) {
      prolong_row(a, coarse_x, add, x, segment.first_row + i);
    });
  }
};

}  // namespace

std::unique_ptr<SlicedOps> make_cpu_sliced_ops() { return std::make_unique<CpuSlicedOps>(); }

}  // namespace assay::hpcg
