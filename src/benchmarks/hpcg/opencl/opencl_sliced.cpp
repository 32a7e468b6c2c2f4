#include "benchmarks/hpcg/opencl/opencl_sliced.hpp"

#include <algorithm>

#include "benchmarks/hpcg/opencl/arguments.hpp"

namespace assay::hpcg {
namespace {

/// The segments that one launch works on, laid out as Colours in sliced.cl. The coarse colours are
/// evenly spaced on every level that has a coarser level.
struct Colours {
  int first = 0;
  int apart = 1;
  int count = 0;
};

/// The colours of a launch, and the number of work-items that the launch needs.
std::pair<Colours, std::int64_t> colours_of(const SliceLayout& layout, bool coarse_only) {
  Colours colours;
  std::int64_t max_slices = 0;
  for (int i = 0; i < std::ssize(layout.segments); ++i) {
    if (coarse_only && !layout.segments[i].is_coarse()) continue;
    if (colours.count == 0) colours.first = i;
    if (++colours.count == 2) colours.apart = i - colours.first;
    max_slices = std::max<std::int64_t>(max_slices, layout.segments[i].slices);
  }
  return {colours, max_slices * colours.count * gpu_slice_rows};
}

class OpenClSlicedOps final : public SlicedOps {
 public:
  OpenClSlicedOps(opencl::Program& program, GroupSums& sums) : program_(program), sums_(sums) {}

  /// Each colour's kernel must wait for the previous one to end, so few colours are best. On an
  /// H100 at 256^3, 64 colours are 11% slower than 8.
  Storage storage(const Subdomain& /*subdomain*/, bool /*is_finest*/,
                  bool /*for_jacobi*/) const override {
    return {.ordering = eight_colours(), .slice_rows = gpu_slice_rows};
  }
  std::vector<std::string> optimizations() const override { return {}; }

  /// The conversion need not block, because an OpenCL kernel never starts before the previous one
  /// has ended.
  void convert(const SliceLayout& layout, const Sliced& a, const Subdomain& subdomain,
               const Csr& source, const int* coarse_position) override {
    for (const Segment& segment : layout.segments) {
      program_.launch("number_rows", segment.rows, members_of(a), segment, subdomain);
    }
    for (const Segment& segment : layout.segments) {
      program_.launch("convert_rows", rows_of(segment), members_of(a), segment, subdomain,
                      members_of(source), coarse_position);
    }
    program_.launch("convert_boundary", a.boundary.count, members_of(a), members_of(source));
  }
  void renumber(int n, const int* position, const int* from, int* to) override {
    program_.launch("renumber", n, n, position, from, to);
  }
  void set_diagonal(const Sliced& a, int n, const double* natural) override {
    program_.launch("set_sliced_diagonal", n, n, a.position, natural, a.diagonal);
  }

  void sweep(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v,
             const SweepCallback& callback) override {
    const Parts parts = parts_of(sweep);
    const int colours = static_cast<int>(layout.segments.size());
    for (int step = colours_skipped(sweep); step < colours; ++step) {
      const Segment& segment = layout.segments[is_forward(sweep) ? step : colours - 1 - step];
      program_.launch("sweep", rows_of(segment), sweep, a.columns, a.values, a.diagonal,
                      segment.offset[parts.first], segment.first_row, segment.width[part::lower],
                      width_of(segment, parts), v.r, v.x, v.for_rows_of(segment).u, v.t);
      if (step == 0 && callback) callback(rows_of(segment));
    }
  }

  void spmv(const SliceLayout& layout, const Sliced& a, SpmvKind spmv, const Operands& v) override {
    const auto [colours, items] = colours_of(layout, is_coarse_only(spmv));
    if (spmv != SpmvKind::multiply) {
      program_.launch("residual", items, spmv, members_of(a), colours, members_of(v));
      return;
    }
    program_.launch("multiply", items, members_of(a), colours, members_of(v),
                    sums_.partials(items));
    sums_.finish(false, v.dot);
  }

  void add_boundary(const Sliced& a, SpmvKind spmv, const Operands& v) override {
    program_.launch("add_boundary", a.boundary.count, spmv, members_of(a), members_of(v),
                    sums_.partials(a.boundary.count));
    sums_.finish(true, v.dot);
  }
  void apply_halo_correction(const Sliced& a, const HaloCorrection& v) override {
    if (a.boundary.count == 0) return;
    program_.launch("apply_halo_correction", a.boundary.count, members_of(a), v.r, v.x, v.t,
                    v.saved, v.swept_rows);
  }
  void restore_boundary(const Sliced& a, const HaloCorrection& v) override {
    if (a.boundary.count == 0) return;
    program_.launch("restore_boundary", a.boundary.count, members_of(a), v.r, v.saved);
  }

  void prolong(const SliceLayout& layout, const Sliced& a, const double* coarse_x, bool add,
               double* x) override {
    const auto [colours, items] = colours_of(layout, true);
    program_.launch("prolong", items, members_of(a), colours, coarse_x, int{add}, x);
  }

 private:
  /// The segment's rows, padding included.
  static int rows_of(const Segment& segment) { return segment.slices * gpu_slice_rows; }

  opencl::Program& program_;
  GroupSums& sums_;
};

}  // namespace

std::unique_ptr<SlicedOps> make_opencl_sliced_ops(opencl::Program& program, GroupSums& sums) {
  return std::make_unique<OpenClSlicedOps>(program, sums);
}

}  // namespace assay::hpcg
