#pragma once

#include "benchmarks/hpcg/cuda/cuda_sliced.cuh"

// What a thread of the tuned kernels does with its row.

namespace assay::hpcg {

constexpr int row_entries = directions - 1;

/// Up to `capacity` entries of one row, held in registers.
template <int capacity, int slice_rows>
struct Entries {
  int columns[capacity];
  double values[capacity];

  /// Uses streaming loads, so that the matrix does not evict the vectors from the L2 cache.
  __device__ Entries(const int* first_column, const double* first_value, int width) {
#pragma unroll
    for (int k = 0; k < capacity; ++k) {
      const int offset = k * slice_rows;
      columns[k] = k < width ? __ldcs(first_column + offset) : 0;
      values[k] = k < width ? __ldcs(first_value + offset) : 0;
    }
  }

  /// Two sums of a_ij x_j: .x over the entries before `split`, and .y over the rest.
  __device__ double2 multiply(int split, int width, const double* x) const {
    double2 sums{0, 0};
#pragma unroll
    for (int k = 0; k < capacity; ++k) {
      const double xj = k < width ? x[columns[k]] : 0;
      if (k < split) {
        sums.x += values[k] * xj;
      } else {
        sums.y += values[k] * xj;
      }
    }
    return sums;
  }
  __device__ double multiply(int width, const double* x) const {
    return multiply(capacity, width, x).x;
  }
  /// The sum of a_ij x_j over the entries from `first` to before `end`. It has two chains of
  /// additions, which halves its latency.
  __device__ double multiply_range(int first, int end, const double* x) const {
    double sums[2] = {};
#pragma unroll
    for (int k = 0; k < capacity; ++k) {
      sums[k % 2] += values[k] * (k >= first && k < end ? x[columns[k]] : 0);
    }
    return sums[0] + sums[1];
  }
};

/// Streaming accesses, for vectors that a kernel uses only once.
__device__ inline double load_once(const double* address) { return __ldcs(address); }
__device__ inline void store_once(double* address, double value) { __stcs(address, value); }

/// The formulas of Sweep for one row. Construction reads the row's entries of the vectors.
template <Sweep sweep>
class Relaxation {
 public:
  __device__ Relaxation(const Operands& v, int row)
      : row_(row),
        start_(sweep == Sweep::finish_upper ? v.x[row] : load_once(v.r + row)),
        u_(sweep == Sweep::resume_lower ? load_once(v.u + row) : 0) {}

  /// Stores the row's results, and returns its new x. `sums` has the products with x: those of L in
  /// .x if the sweep writes t, and all others in either part.
  __device__ double finish(const Operands& v, double d, double2 sums) const {
    if constexpr (sweep == Sweep::finish_upper) {
      if (v.u != nullptr) store_once(v.u + row_, sums.x + sums.y);
      return v.x[row_] = start_ - (sums.x + sums.y) / d;
    } else {
      if (writes_t(sweep)) store_once(v.t + row_, start_ - sums.x);
      return v.x[row_] = (start_ - sums.x - u_ - sums.y) / d;
    }
  }

 private:
  int row_;
  double start_;
  double u_;
};

/// The rows of one colour, as a sweep reads them.
struct ColourRows {
  const int* columns;  ///< Starts at the first entry that the sweep reads.
  const double* values;
  const double* diagonal;
  int first_row;
  int rows;  ///< Padding included.
  int lower_width;
  int width;

  /// The rows from the start of the slice that has row `begin`, to before row `end`.
  ColourRows slices_around(int begin, int end, int slice_rows) const {
    const int skipped = begin / slice_rows * slice_rows;
    ColourRows part = *this;
    part.columns += std::int64_t{skipped} * row_entries;
    part.values += std::int64_t{skipped} * row_entries;
    part.first_row += skipped;
    part.rows = end - skipped;
    return part;
  }
};

inline ColourRows rows_for_sweep(const Sliced& a, const Segment& segment, Sweep sweep) {
  const Parts parts = parts_of(sweep);
  return {.columns = a.columns + segment.offset[parts.first],
          .values = a.values + segment.offset[parts.first],
          .diagonal = a.diagonal,
          .first_row = segment.first_row,
          .rows = segment.slices * a.slice_rows,
          .lower_width = parts.first == part::lower ? segment.width[part::lower] : 0,
          .width = width_of(segment, parts)};
}

}  // namespace assay::hpcg
