#pragma once

#include <memory>
#include <string>

#include "benchmarks/dense/emulation/moduli.hpp"
#include "benchmarks/dense/gemm_engine.hpp"
#include "platform/device/kernel_factory.hpp"

namespace assay::dense::ozaki {

/// Counts of lines are padded to a multiple of this, and the inner dimension to `inner_unit`.
inline constexpr int line_unit = 32;
inline constexpr int inner_unit = 128;
/// The most lines of the slow operand whose INT32 sums Kernels::multiply() may hold at once.
inline constexpr int scratch_lines = 1024;

constexpr int round_up(int count, int unit) { return (count + unit - 1) / unit * unit; }

/// The residues of an operand's lines, which are the rows of A or the columns of B. There is one
/// plane for each modulus. In a plane, each line's residues are contiguous, and all padding is
/// zero.
struct Residues {
  std::int8_t* planes;
  int* exponents;  ///< The power of two by which each line was scaled.
  int lines;       ///< Without padding.
  int inner;       ///< With padding.
  std::int64_t plane_stride;

  constexpr int padded_lines() const { return round_up(lines, line_unit); }
  /// `begin` must be a multiple of line_unit.
  constexpr Residues line_range(int begin, int end) const {
    return {planes + std::int64_t{begin} * inner, exponents + begin, end - begin, inner,
            plane_stride};
  }
};

/// The residues of the products of the lines of two operands. The residue of slow line i and fast
/// line j, for modulus t, is at t * plane_stride() + i * fast.padded_lines() + j.
struct Products {
  std::uint8_t* planes;
  Residues slow;
  Residues fast;

  constexpr std::int64_t plane_stride() const {
    return std::int64_t{slow.padded_lines()} * fast.padded_lines();
  }
};

/// The three steps of the scheme, as moduli.hpp describes them. All are queued.
class Kernels {
 public:
  virtual ~Kernels() = default;
  /// Names the code that runs the INT8 GEMMs.
  virtual std::string gemm_name() const = 0;
  /// These two are as in GemmEngine.
  virtual bool is_persistent() const { return false; }
  virtual void reserve_sms(int /*count*/) {}

  /// Each row of `lines` is a line. With `has_factors`, the weights are Modulus::inverted.
  virtual void split(const Matrix<double>& lines, bool has_factors, const Residues& to) = 0;
  /// `scratch` has room for scratch_lines lines of the product as INT32.
  virtual void multiply(const Products& products, std::int32_t* scratch) = 0;
  /// Subtracts the products from the row-major `c`, which has a row for each slow line.
  virtual void subtract(const Products& products, const Matrix<double>& c) = 0;
};

/// The arguments are the stream, the number of moduli, and whether the INT8 GEMMs must go through
/// the BLAS even where Assay has a kernel of its own.
inline constexpr KernelFactory<Kernels, Stream&, int, bool> make_kernels{"ozaki", Library::dense};

/// The sizes of an engine's workspace.
struct Limits {
  int rows;     ///< Of a prepared A.
  int columns;  ///< Of the part of B that is split at once.
  int inner;
  int tile_rows = 8192;  ///< C is computed in tiles of tile_rows x columns.
  /// The smallest dimension from which a single GEMM is faster than the BLAS's on an H100.
  int min_order = 2048;

  double bytes(int moduli) const;
};

/// Allocates Limits::bytes() on the device. Throws EnvironmentError.
std::unique_ptr<GemmEngine<double>> make_engine(Device& device, std::unique_ptr<Kernels> kernels,
                                                int moduli, const Limits& limits);

}  // namespace assay::dense::ozaki
