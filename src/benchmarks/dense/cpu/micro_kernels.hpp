#pragma once

#include "benchmarks/dense/matrix.hpp"

// The SIMD loops of GEMM and TRSM on one thread, in the manner of Goto and van de Geijn. A BLAS
// packs both operands again in every call, whereas these loops take operands that were packed once.
//
// Each entry of a product is summed from its first term to its last, whatever block it lies in. The
// result therefore does not depend on how the work is divided among threads.

namespace assay::dense {

/// The height of the RowBands of a trailing update, which is a multiple of every
/// MicroKernels::rows. One tile of the update then takes about 0.1 ms, which is the longest that
/// the panel waits for a thread's help.
inline constexpr int band_height = 48;

/// A matrix that is cut into slivers of a few columns. The last sliver is padded with zeros.
template <class T>
struct Slivers {
  T* data;
  int rows;
  int width;
  std::int64_t row_stride;
  std::int64_t sliver_stride;

  /// A layout in which each sliver is contiguous.
  static constexpr Slivers packed(T* data, int rows, int width) {
    return {data, rows, width, width, std::int64_t{rows} * width};
  }
  /// The slivers from this column on, which must be the first of a sliver.
  constexpr Slivers from(int column) const {
    return {data + column / width * sliver_stride, rows, width, row_stride, sliver_stride};
  }
  constexpr Slivers row_range(int begin, int end) const {
    return {data + begin * row_stride, end - begin, width, row_stride, sliver_stride};
  }
};

template <class T>
struct MicroKernels {
  /// The block of C that is summed in registers.
  int rows;
  int columns;
  /// The values of B that fill half the L2 cache of the usual CPUs with this instruction set.
  int cached_values;

  /// Copies a matrix of either order into packed slivers, whose width is `rows` or `columns`.
  void (*pack)(const Matrix<T>& from, const Slivers<T>& to);
  /// C -= A B, with C row-major. `a` is the transpose of A, in packed slivers of width `rows`. `b`
  /// has slivers of width `columns`, and should fit the L2 cache. If `next_a` is not null, it is
  /// the start of the A that this thread will probably use next, and is prefetched.
  void (*subtract)(const Matrix<T>& c, const Slivers<T>& a, const Slivers<T>& b, const T* next_a);
  /// B = inv(L) B, with L's diagonal taken as 1. `l` is packed like the A of subtract(). B is
  /// row-major, and has exactly `columns` columns.
  void (*solve)(const Slivers<T>& l, const Matrix<T>& b);
};

/// The kernels for this CPU's instruction set.
template <class T>
MicroKernels<T> micro_kernels();
template <>
MicroKernels<float> micro_kernels();
template <>
MicroKernels<double> micro_kernels();

}  // namespace assay::dense
