#pragma once

#include <algorithm>
#include <limits>

#include "benchmarks/dense/matrix.hpp"

namespace assay::dense {

/// The dimensions of the largest GEMM that an engine must compute.
struct GemmSize {
  int rows;
  int columns;
  int inner;
};

/// The LU's three streams by their GEMMs: the trailing update; the panel factorisation with the
/// update of the look-ahead columns; and the TRSM that makes U12.
enum class GemmRole { trailing_update, panel, trsm };

/// A way to compute C -= A B in two steps, so that an engine which must convert its operands can
/// convert A once for many B. All methods are local, and queued on the stream given at creation.
template <class T>
class GemmEngine {
 public:
  virtual ~GemmEngine() = default;

  /// The most rows that prepare() takes.
  virtual int max_rows() const { return std::numeric_limits<int>::max(); }
  /// Makes `a` the left operand of the following GEMMs. `a` must not change until they have run.
  virtual void prepare(const Matrix<T>& a) = 0;
  /// C -= A B, with the A that was prepared last. The matrices may have any storage orders.
  virtual void subtract_prepared(const Matrix<T>& c, const Matrix<T>& b) = 0;

  /// Whether this engine is faster than the BLAS for a GEMM of this shape, including prepare().
  virtual bool is_faster_for(int /*rows*/, int /*columns*/, int /*inner*/) const { return false; }
  /// Whether its kernel keeps all SMs until it ends, so that nothing else computes beside it.
  virtual bool is_persistent() const { return false; }
  /// Makes a persistent kernel leave this many SMs free. Its blocks have fixed shares of the work,
  /// so one block that had to wait for an SM would double the kernel's time.
  virtual void reserve_sms(int /*count*/) {}
  /// Whether its GEMMs are background tasks of the device's ThreadTeam.
  virtual bool runs_in_background() const { return false; }
  /// Blocking: the floating-point operations so far that did not run on the FP64 hardware.
  virtual double emulated_flops() { return 0; }

  /// C -= A B for an A of any height.
  void subtract_gemm(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b) {
    for (int top = 0; top < c.rows;) {
      const int bottom = top + std::min(c.rows - top, max_rows());
      prepare(a.row_range(top, bottom));
      subtract_prepared(c.row_range(top, bottom), b);
      top = bottom;
    }
  }
};

}  // namespace assay::dense
