#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "benchmarks/dense/kernels.hpp"
#include "benchmarks/hpl_mxp/operand.hpp"
#include "platform/device/kernel_factory.hpp"

namespace assay::hpl_mxp {

using Matrix = dense::Matrix<float>;

/// A square block of the matrix, with its LU factors and their inverses. All are row-major.
struct SquareBlock {
  Matrix values;  ///< The input, which the factorisation overwrites.
  Matrix factors;
  Matrix lower_inverse;
  Matrix upper_inverse;

  constexpr int order() const { return values.rows; }
  constexpr SquareBlock block(int i, int j, int height, int width) const {
    return {values.block(i, j, height, width), factors.block(i, j, height, width),
            lower_inverse.block(i, j, height, width), upper_inverse.block(i, j, height, width)};
  }
  constexpr void keep_inverse(int i, int j) const {
    *factors.at(i, j) = *(i > j ? lower_inverse : upper_inverse).at(i, j);
  }
};

/// C = alpha A B + beta C
struct Gemm {
  Matrix c;
  float alpha;
  Matrix a;
  Matrix b;
  float beta;
};

/// The work for which a persistent trailing GEMM leaves some SMs free.
enum class SmReservation { for_diagonal_block, for_transfers };

/// The mixed-precision kernels of HPL-MxP. All methods are local, and queued on the stream given at
/// creation. Matrices are row-major, and may be empty.
class MixedKernels {
 public:
  virtual ~MixedKernels() = default;
  /// The entries for the record's libraries, beyond those of the dense kernels.
  virtual std::map<std::string, std::string> libraries() const { return {}; }

  virtual void narrow(const double* from, float* to, int count) = 0;
  virtual void widen(const float* from, double* to, int count) = 0;
  /// Rounds an FP32 matrix to a GEMM operand, after scaling it if the precision needs that.
  virtual void round(const Matrix& from, const Operand& to) = 0;
  /// GEMM: C = alpha A B + beta C, accumulated in FP32, with the operands' scales undone.
  virtual void multiply(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                        float beta) = 0;

  // The trailing update C -= L U. A CPU packs L or U for it, and queues its tiles as background
  // tasks of the device's ThreadTeam.

  /// Call this once before any update, with the largest one's size and its C. A CPU's threads then
  /// write to the rows of C that they will update, which puts those rows on their NUMA nodes. C's
  /// values are lost.
  virtual void plan_updates(const Matrix& /*c*/, int /*inner*/) {}
  /// Announces the L of the following updates, which must not change until they have run.
  virtual void prepare_updates(const Operand& /*l*/) {}
  virtual void update(const Matrix& c, const Operand& l, const Operand& u) {
    multiply(c, -1, l, u, 1);
  }
  virtual bool updates_in_background() const { return false; }

  /// Whether multiply() runs a persistent kernel, which keeps its SMs until it ends.
  virtual bool has_persistent_gemm() const { return false; }
  /// Makes later persistent GEMMs leave some SMs free.
  virtual void reserve_sms(SmReservation /*reservation*/) {}

  /// The largest order that factor_tile takes.
  virtual int tile_order() const = 0;
  /// Factors a tile without pivoting, and inverts both factors, in FP32. The inverses' zero
  /// triangles may be left unwritten.
  virtual void factor_tile(const SquareBlock& tile) = 0;
  /// Runs up to three independent GEMMs of a diagonal block. `dense` must use the same stream.
  virtual void multiply_together(dense::MatrixKernels<float>& dense, std::span<const Gemm> gemms) {
    for (const Gemm& gemm : gemms) dense.multiply(gemm.c, gemm.alpha, gemm.a, gemm.b, gemm.beta);
  }
  /// Overwrites L and U in `block.factors` with their inverses.
  virtual void keep_inverses(const SquareBlock& block) = 0;
  /// TRMV in FP32: y = (triangle of A) x. The diagonal term is added last, as it may be the
  /// largest.
  virtual void multiply_triangle(float* y, dense::Triangle triangle, const Matrix& a,
                                 const float* x) = 0;
};

using MatrixKernelsFactory =
    std::function<std::unique_ptr<MixedKernels>(Device&, Stream&, Precision)>;

/// The CPU kernels support FP32 and BF16. The FP8 kernels also accept FP16 operands. Throws
/// EnvironmentError if the device lacks the precision.
inline constexpr KernelFactory<MixedKernels, Stream&, Precision> make_kernels{"hpl_mxp_kernels",
                                                                              Library::dense};

}  // namespace assay::hpl_mxp
