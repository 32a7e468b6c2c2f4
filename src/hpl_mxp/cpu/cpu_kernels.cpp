#include "hpl_mxp/cpu/cpu_kernels.hpp"

#include <algorithm>
#include <array>

#include "dense/cpu/cpu_kernels.hpp"
#include "hpl_mxp/tile.hpp"

namespace assay::hpl_mxp {
namespace {

constexpr int most_order = 16;
using Line = std::array<float, most_order>;

Matrix values_of(const Operand& a) { return {a.at<float>(0, 0), a.rows, a.columns, a.stride}; }

class CpuKernels final : public Kernels {
 public:
  void narrow(const double* from, float* to, int count) override { std::copy_n(from, count, to); }
  void widen(const float* from, double* to, int count) override { std::copy_n(from, count, to); }
  void round(const Matrix& from, const Operand& to) override { dense_->copy(from, values_of(to)); }
  void multiply(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                float beta) override {
    dense_->multiply(c, alpha, values_of(a), values_of(b), beta);
  }

  int tile_order() const override { return most_order; }
  void factor_tile(const Square& tile) override {
    const int n = tile.order();
    std::array<Line, most_order> sums{};
    for (int k = 0; k < n; ++k) {
      const float pivot = *tile.values.at(k, k) - sums[k][k];
      Line column{};
      Line row{};
      for (int i = 0; i < n; ++i) {
        column[i] = (i == k ? 1 : (i > k ? *tile.values.at(i, k) : 0) - sums[i][k]) / pivot;
        row[i] = i == k ? 1 : (i > k ? *tile.values.at(k, i) : 0) - sums[k][i];
        sums[i][k] = sums[k][i] = 0;
        store_column_entry(tile, k, i, column[i]);
        store_row_entry(tile, k, i, row[i], pivot);
      }
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < most_order; ++j) sums[i][j] += column[i] * row[j];
      }
    }
  }

 private:
  std::unique_ptr<dense::Kernels<float>> dense_ = dense::make_cpu_kernels<float>();
};

}  // namespace

std::unique_ptr<Kernels> make_cpu_kernels() { return std::make_unique<CpuKernels>(); }

}  // namespace assay::hpl_mxp
