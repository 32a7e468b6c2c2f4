#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "benchmarks/hpcg/csr.hpp"
#include "benchmarks/hpcg/tuned/layout.hpp"

// The tuned matrix format, and the kernels that work on it. Over a rank's own columns, A = L + D +
// U in the sweep's order. U = Uc + Uf, where Uc has the columns at coarse points. H holds the
// entries whose column is in the halo. Every nonzero keeps its own FP64 value and its own 32-bit
// column index.

namespace assay::hpcg {

/// The halo columns H, as CSR over only the rows that have halo entries.
struct Boundary {
  int count;
  int* rows;  ///< Natural row numbers before the conversion, and stored row numbers after it.
  const std::int64_t* offsets;
  int* columns;
  double* values;
};

/// One level's sliced ELLPACK matrix in device memory. Rows and columns are numbered in the stored
/// order.
struct Sliced {
  int rows;  ///< Padding included. A vector's halo starts at this index.
  int slice_rows;
  int period;
  const Segment* segments;
  int* columns;
  double* values;
  double* diagonal;
  int* position;     ///< The stored row of each natural row.
  Tag* tags;         ///< The tag of each natural row.
  int* coarse_rows;  ///< For each row, its row on the next coarser level, or -1.
  Boundary boundary;
};

/// The kinds of Gauss-Seidel half-sweep. Each formula is applied to every row, colour by colour,
/// and d is the row's diagonal entry.
enum class Sweep {
  solve_lower,     ///< Forward from zero:  x = (r - L x) / d.
  finish_upper,    ///< Backward, after solve_lower:  u = U x;  x -= u / d.
  keep_lower,      ///< Forward:  t = r - L x;  x = (t - U x) / d.
  resume_lower,    ///< Forward, with the coarse correction in x:  t = r - L x;
                   ///< x = (t - u - Uc x) / d.
  solve_upper,     ///< Backward, with the forward sweep's t as r:  x = (r - U x) / d.
  plain_forward,   ///< x = (r - L x - U x) / d.
  plain_backward,  ///< Backward, with the formula of plain_forward.
};

constexpr bool writes_t(Sweep sweep) {
  return sweep == Sweep::keep_lower || sweep == Sweep::resume_lower;
}
constexpr bool is_forward(Sweep sweep) {
  return sweep == Sweep::solve_lower || writes_t(sweep) || sweep == Sweep::plain_forward;
}

/// The kinds of SpMV, with their fused operations. Here A excludes the halo columns.
enum class SpmvKind {
  multiply,         ///< y = A x, and dot = x.y unless `dot` is null.
  jacobi,           ///< y = x + omega (r - A x) / d.
  residual,         ///< y = r - A x, and coarse = y at the coarse points.
  coarse_residual,  ///< coarse = r - A x, at the coarse points only.
  /// At the coarse points, from finish_upper's u:  coarse = r - u - d x - L x.
  swept_residual,
};

template <auto... kinds, class Kind, class Body>
void with_one_of(Kind kind, Body body) {
  if (((kind != kinds) && ...)) throw std::logic_error("no HPCG kernel is compiled for this case");
  ((kind == kinds ? body(std::integral_constant<Kind, kinds>()) : void()), ...);
}

/// Calls `body` with the kind of sweep or SpMV as a compile-time constant.
template <class Body>
void with_constant(Sweep sweep, Body body) {
  with_one_of<Sweep::solve_lower, Sweep::finish_upper, Sweep::keep_lower, Sweep::resume_lower,
              Sweep::solve_upper, Sweep::plain_forward, Sweep::plain_backward>(sweep, body);
}
template <class Body>
void with_constant(SpmvKind spmv, Body body) {
  with_one_of<SpmvKind::multiply, SpmvKind::jacobi, SpmvKind::residual, SpmvKind::coarse_residual,
              SpmvKind::swept_residual>(spmv, body);
}

/// The range of row parts that a kernel reads: first <= part < end.
struct Parts {
  int first;
  int end;
};
constexpr Parts parts_of(Sweep sweep) {
  switch (sweep) {
    case Sweep::solve_lower:
      return {part::lower, part::upper_coarse};
    case Sweep::resume_lower:
      return {part::lower, part::upper_fine};
    case Sweep::finish_upper:
    case Sweep::solve_upper:
      return {part::upper_coarse, part::count};
    default:
      return {part::lower, part::count};
  }
}
constexpr Parts parts_of(SpmvKind spmv) {
  return {part::lower, spmv == SpmvKind::swept_residual ? part::upper_coarse : part::count};
}
constexpr int width_of(const Segment& segment, Parts parts) {
  int width = 0;
  for (int p = parts.first; p < parts.end; ++p) width += segment.width[p];
  return width;
}

/// The number of colours that a sweep skips. A backward sweep may skip the last colour, because the
/// forward sweep has just computed the same values.
constexpr int colours_skipped(Sweep sweep) {
  return sweep == Sweep::finish_upper || sweep == Sweep::solve_upper ? 1 : 0;
}

/// The vectors of a kernel, named as in the formulas of Sweep and SpmvKind. Unused vectors stay
/// null.
struct Operands {
  const double* r = nullptr;
  double* x = nullptr;
  double* y = nullptr;
  double* u = nullptr;
  double* t = nullptr;
  double* coarse = nullptr;
  double* dot = nullptr;
  double omega = 0;
  /// Whether finish_upper stores u only at the coarse points.
  bool is_u_coarse = false;

  /// The operands for one segment's rows: u is null if those rows are not to store it.
  constexpr Operands for_rows_of(const Segment& segment) const {
    Operands own = *this;
    if (is_u_coarse && !segment.is_coarse()) own.u = nullptr;
    return own;
  }
};

/// Is called once during a forward sweep, when exactly the stored rows below `swept_rows` have been
/// relaxed. These rows are either the whole first colour or none.
using SweepCallback = std::function<void(int swept_rows)>;

/// The operands of the deferred halo correction, which adds the effect of H x to a sweep that began
/// before the halo had arrived.
struct HaloCorrection {
  double* r;
  double* x;
  double* t;      ///< Null if the sweep does not write t.
  double* saved;  ///< The original r of each boundary row.
  int swept_rows;
};

/// A backend's kernels for the sliced format. Every method is local and queued.
class SlicedOps {
 public:
  virtual ~SlicedOps() = default;

  virtual Storage storage(const Subdomain& subdomain, bool is_finest, bool for_jacobi) const = 0;
  /// The optimisations that this backend adds, for the record.
  virtual std::vector<std::string> optimizations() const = 0;

  /// Fills `a` from `source`, with the functions of convert_rows.h. It blocks on a backend whose
  /// kernels may read the matrix before the previous kernel has ended. `coarse_position` is the
  /// next coarser level's `position`, or null.
  virtual void convert(const SliceLayout& layout, const Sliced& a, const Subdomain& subdomain,
                       const Csr& source, const int* coarse_position) = 0;
  /// to[i] = position[from[i]]
  virtual void renumber(int n, const int* position, const int* from, int* to) = 0;
  /// Replaces the diagonal with n values that are in natural order.
  virtual void set_diagonal(const Sliced& a, int n, const double* natural) = 0;

  /// Runs one half-sweep. `callback` may be empty.
  virtual void sweep(const SliceLayout& layout, const Sliced& a, Sweep sweep, const Operands& v,
                     const SweepCallback& callback) = 0;
  virtual void spmv(const SliceLayout& layout, const Sliced& a, SpmvKind spmv,
                    const Operands& v) = 0;
  /// Completes an SpMV with H x, after the halo has arrived: see add_boundary_row().
  virtual void add_boundary(const Sliced& a, SpmvKind spmv, const Operands& v) = 0;
  /// These run apply_halo_correction_row() and restore_boundary_row() on every boundary row.
  virtual void apply_halo_correction(const Sliced& a, const HaloCorrection& v) = 0;
  virtual void restore_boundary(const Sliced& a, const HaloCorrection& v) = 0;
  /// Prolongation at the coarse points: x += coarse_x if `add`, or else x = coarse_x.
  virtual void prolong(const SliceLayout& layout, const Sliced& a, const double* coarse_x, bool add,
                       double* x) = 0;
};

#include "benchmarks/hpcg/tuned/convert_rows.h"
#include "benchmarks/hpcg/tuned/sliced_rows.h"

}  // namespace assay::hpcg
