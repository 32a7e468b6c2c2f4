#include "benchmarks/hpl_mxp/cpu/cpu_kernels.hpp"

#include <algorithm>

#include "benchmarks/dense/cpu/cpu_engines.hpp"
#include "benchmarks/dense/cpu/cpu_kernels.hpp"
#include "benchmarks/dense/cpu/micro_kernels.hpp"
#include "benchmarks/hpl_mxp/kernels.hpp"
#include "platform/backend/cpu/bf16_gemm.hpp"
#include "platform/device/row_bands.hpp"

namespace assay::hpl_mxp {
namespace {

constexpr int max_order = 16;

void subtract(float* row, float factor, const float* other, int count) {
  for (int j = 0; j < count; ++j) row[j] -= factor * other[j];
}

Matrix values_of(const Operand& a) { return {a.at<float>(0, 0), a.rows, a.columns, a.stride}; }

class CpuKernels : public MixedKernels {
 public:
  explicit CpuKernels(ThreadTeam& team) : dense_(dense::make_cpu_kernels<float>(team)) {}

  void narrow(const double* from, float* to, int count) override { std::copy_n(from, count, to); }
  void widen(const float* from, double* to, int count) override { std::copy_n(from, count, to); }
  void round(const Matrix& from, const Operand& to) override { dense_->copy(from, values_of(to)); }
  void multiply(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                float beta) override {
    dense_->multiply(c, alpha, values_of(a), values_of(b), beta);
  }

  int tile_order() const override { return max_order; }
  void factor_tile(const SquareBlock& tile) override {
    const int n = tile.order();
    const Matrix& a = tile.factors;
    const Matrix& lower = tile.lower_inverse;
    const Matrix& upper = tile.upper_inverse;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        *a.at(i, j) = *tile.values.at(i, j);
        *lower.at(i, j) = *upper.at(i, j) = i == j ? 1 : 0;
      }
    }
    // The row operations that turn A into U also turn the identity into inv(L).
    for (int k = 0; k < n; ++k) {
      for (int i = k + 1; i < n; ++i) {
        const float l = *a.at(i, k) /= *a.at(k, k);
        subtract(a.at(i, k + 1), l, a.at(k, k + 1), n - k - 1);
        subtract(lower.at(i, 0), l, lower.at(k, 0), k + 1);
      }
    }
    for (int k = n - 1; k >= 0; --k) {
      for (int j = k; j < n; ++j) *upper.at(k, j) /= *a.at(k, k);
      for (int i = 0; i < k; ++i) subtract(upper.at(i, k), *a.at(i, k), upper.at(k, k), n - k);
    }
  }

  void keep_inverses(const SquareBlock& block) override {
    for (int i = 0; i < block.order(); ++i) {
      for (int j = 0; j < block.order(); ++j) block.keep_inverse(i, j);
    }
  }

  void multiply_triangle(float* y, dense::Triangle triangle, const Matrix& a,
                         const float* x) override {
    const bool is_upper = triangle == dense::Triangle::upper;
    for (int i = 0; i < a.rows; ++i) {
      const float* const row = a.at(i, 0);
      const int end = is_upper ? a.columns : i;
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int j = is_upper ? i + 1 : 0; j < end; ++j) sum += row[j] * x[j];
      y[i] = sum + (is_upper ? row[i] : 1) * x[i];
    }
  }

 private:
  std::unique_ptr<dense::MatrixKernels<float>> dense_;
};

/// Zeroes each band of a matrix's rows on the thread that owns it.
void touch_bands(ThreadTeam& team, const Matrix& a, int height) {
  const RowBands bands{a.rows, team.size(), height};
  team.run({[&](int thread) { return bands.count_of(thread); },
            [&](int thread, int index) {
              const int band = bands.band(thread, index);
              for (int i = bands.top(band); i < bands.bottom(band); ++i) {
                std::fill_n(a.at(i, 0), a.columns, 0);
              }
            }});
}

/// The trailing update runs on HPL's packed kernels.
class Fp32Kernels final : public CpuKernels {
 public:
  explicit Fp32Kernels(Device& device) : CpuKernels(*device.team()), device_(device) {}

  void plan_updates(const Matrix& c, int inner) override {
    engine_ = dense::make_packed_engine<float>(device_, {c.rows, c.columns, inner});
    touch_bands(*device_.team(), c, dense::band_height);
  }
  void prepare_updates(const Operand& l) override { engine_->prepare(values_of(l)); }
  void update(const Matrix& c, const Operand& /*l*/, const Operand& u) override {
    engine_->subtract_prepared(c, values_of(u));
  }
  bool updates_in_background() const override { return true; }

 private:
  Device& device_;
  std::unique_ptr<dense::GemmEngine<float>> engine_;
};

/// BF16 has the range of FP32, so its operands need no scaling.
class Bf16Kernels final : public CpuKernels {
 public:
  explicit Bf16Kernels(Device& device)
      : CpuKernels(*device.team()), team_(*device.team()), gemm_(device) {}

  std::map<std::string, std::string> libraries() const override { return gemm_.libraries(); }

  void round(const Matrix& from, const Operand& to) override {
    if (from.empty()) return;
    team_.for_ranges(from.rows, dense::min_task_values / from.columns + 1, [&](int begin, int end) {
      round_to_bf16(end - begin, from.columns, {from.at(begin, 0), from.stride},
                    {to.at<Bf16>(begin, 0), to.stride});
    });
  }
  void multiply(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                float beta) override {
    gemm_.multiply(operation(c, alpha, a, b, beta));
  }

  void plan_updates(const Matrix& c, int /*inner*/) override {
    touch_bands(team_, c, Bf16Gemm::band_height);
  }
  void update(const Matrix& c, const Operand& l, const Operand& u) override {
    gemm_.queue(operation(c, -1, l, u, 1));
  }
  bool updates_in_background() const override { return true; }

 private:
  static Bf16Operation operation(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                                 float beta) {
    return {c.rows,
            c.columns,
            a.columns,
            alpha,
            {a.at<Bf16>(0, 0), a.stride},
            {b.at<Bf16>(0, 0), b.stride},
            beta,
            {c.data, c.stride}};
  }

  ThreadTeam& team_;
  Bf16Gemm gemm_;
};

}  // namespace

std::unique_ptr<MixedKernels> make_cpu_kernels(ThreadTeam& team) {
  return std::make_unique<CpuKernels>(team);
}

extern "C" const decltype(make_kernels)::Factory assay_cpu_hpl_mxp_kernels =
    [](Device& device, Stream& /*stream*/, Precision precision) -> decltype(make_kernels)::Made {
  if (precision == Precision::bf16) return std::make_unique<Bf16Kernels>(device);
  return std::make_unique<Fp32Kernels>(device);
};

}  // namespace assay::hpl_mxp
