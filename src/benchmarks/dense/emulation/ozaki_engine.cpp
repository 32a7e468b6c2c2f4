#include "benchmarks/dense/emulation/ozaki_engine.hpp"

#include <algorithm>

namespace assay::dense::ozaki {
namespace {

/// The limits with their padding. A tile is no taller than A.
Limits padded_limits(Limits limits) {
  limits.rows = round_up(std::max(limits.rows, 1), line_unit);
  limits.columns = round_up(std::max(limits.columns, 1), line_unit);
  limits.inner = round_up(limits.inner, inner_unit);
  limits.tile_rows = std::min(limits.rows, round_up(limits.tile_rows, line_unit));
  return limits;
}

/// The number of elements in each of an engine's arrays.
struct ArraySizes {
  ArraySizes(const Limits& limits, std::int64_t moduli)
      : left(moduli * limits.rows * limits.inner),
        right(moduli * limits.columns * limits.inner),
        products(moduli * limits.tile_rows * limits.columns),
        scratch(std::int64_t{std::max(limits.tile_rows, limits.columns)} *
                std::min(scratch_lines, std::min(limits.tile_rows, limits.columns))),
        exponents(std::int64_t{limits.rows} + limits.columns) {}

  std::int64_t left;
  std::int64_t right;
  std::int64_t products;
  std::int64_t scratch;
  std::int64_t exponents;
};

class Engine final : public GemmEngine<double> {
 public:
  Engine(Device& device, std::unique_ptr<Kernels> kernels, const Limits& limits,
         const ArraySizes& sizes)
      : kernels_(std::move(kernels)),
        limits_(limits),
        left_planes_(device, sizes.left),
        right_planes_(device, sizes.right),
        products_(device, sizes.products),
        scratch_(device, sizes.scratch),
        exponents_(device, sizes.exponents) {}

  int max_rows() const override { return limits_.rows; }

  void prepare(const Matrix<double>& a) override {
    left_ = split(a, false, left_planes_.data(), exponents_.data());
  }

  void subtract_prepared(const Matrix<double>& c, const Matrix<double>& b) override {
    if (c.empty() || b.rows == 0) return;
    for (int begin = 0; begin < c.columns; begin += limits_.columns) {
      const int end = std::min(c.columns, begin + limits_.columns);
      const Residues right = split(b.column_range(begin, end).transposed(), true,
                                   right_planes_.data(), exponents_.data() + limits_.rows);
      for (int top = 0; top < c.rows; top += limits_.tile_rows) {
        const int bottom = std::min(c.rows, top + limits_.tile_rows);
        const Residues left = left_.line_range(top, bottom);
        const Matrix<double> tile = c.block(top, begin, bottom - top, end - begin);
        // The products are laid out as C is, so that subtract() reads and writes contiguously.
        const Products products = c.is_row_major() ? Products{products_.data(), left, right}
                                                   : Products{products_.data(), right, left};
        kernels_->multiply(products, scratch_.data());
        kernels_->subtract(products, c.is_row_major() ? tile : tile.transposed());
      }
    }
    flops_ += 2.0 * c.rows * c.columns * b.rows;
  }

  bool is_faster_for(int rows, int columns, int inner) const override {
    return std::min({rows, columns, inner}) >= limits_.min_order && inner <= limits_.inner;
  }
  bool is_persistent() const override { return kernels_->is_persistent(); }
  void reserve_sms(int count) override { kernels_->reserve_sms(count); }
  double emulated_flops() override { return flops_; }

 private:
  Residues split(const Matrix<double>& lines, bool has_factors, std::int8_t* planes,
                 int* exponents) {
    const int inner = round_up(lines.columns, inner_unit);
    const Residues residues{planes, exponents, lines.rows, inner,
                            std::int64_t{round_up(lines.rows, line_unit)} * inner};
    if (!lines.empty()) kernels_->split(lines, has_factors, residues);
    return residues;
  }

  std::unique_ptr<Kernels> kernels_;
  Limits limits_;
  Buffer<std::int8_t> left_planes_;
  Buffer<std::int8_t> right_planes_;
  Buffer<std::uint8_t> products_;
  Buffer<std::int32_t> scratch_;
  Buffer<int> exponents_;
  Residues left_{};
  double flops_ = 0;
};

}  // namespace

double Limits::bytes(int moduli) const {
  const ArraySizes sizes(padded_limits(*this), moduli);
  return static_cast<double>(sizes.left + sizes.right + sizes.products +
                             4 * (sizes.scratch + sizes.exponents));
}

std::unique_ptr<GemmEngine<double>> make_engine(Device& device, std::unique_ptr<Kernels> kernels,
                                                int moduli, const Limits& limits) {
  const Limits padded = padded_limits(limits);
  return std::make_unique<Engine>(device, std::move(kernels), padded, ArraySizes(padded, moduli));
}

}  // namespace assay::dense::ozaki
