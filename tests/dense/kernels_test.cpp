#include "benchmarks/dense/kernels.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "benchmarks/dense/pivoting.hpp"
#include "dense/large_gemm.hpp"
#include "support.hpp"

namespace assay::dense {
namespace {

class DenseKernels : public testing::TestWithParam<bool> {
 protected:
  struct Factored {
    std::vector<std::int64_t> pivots;
    std::vector<double> top;
    std::vector<double> local_panel;
  };

  /// Three cases: a single rank, a pivot all-reduce that this rank always wins, and an all-reduce
  /// so slow that the GPU kernel needs its patience.
  static std::vector<PivotAllReduce<double>> all_reduces() {
    return {{},
            [](PivotCandidate<double>& /*candidate*/) {},
            [](PivotCandidate<double>& /*candidate*/) {
              std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }};
  }

  /// Factors the column-major `values` as one sub-panel.
  Factored factor(const std::vector<double>& values, int width,
                  const PivotAllReduce<double>& all_reduce) const {
    const int rows = static_cast<int>(values.size()) / width;
    const Buffer<double> local_panel(*device, values);
    const Buffer<double> top(*device, std::int64_t{width} * width);
    const Buffer<std::int64_t> pivots(*device, width);
    const SubPanel<double> sub_panel{{local_panel.data(), rows, width, rows, Order::column_major},
                                     {top.data(), width, width, width},
                                     pivots.data(),
                                     {},
                                     0,
                                     0,
                                     width};
    pivoting->factor_sub_panel(sub_panel, all_reduce);
    return {download(*device, pivots.data(), width), download(*device, top.data(), top.size()),
            download(*device, local_panel.data(), local_panel.size())};
  }

  /// Checks that L U gives the sub-panel back, and that no multiplier exceeds 1 in magnitude.
  void expect_factors_multiply_back(std::int64_t rows,
                                    const PivotAllReduce<double>& all_reduce) const {
    const int width = pivoting->sub_panel_width(static_cast<int>(rows), false);
    std::vector<double> a(rows * width);
    for (std::int64_t i = 0; i < std::ssize(a); ++i) a[i] = entry(rows, i, 0);
    const auto [pivots, top, local_panel] = factor(a, width, all_reduce);
    int wrong = 0;
    for (std::int64_t i = 0; i < rows; ++i) {
      // A pivot row's multipliers are in the top block.
      const auto place = std::find(pivots.begin(), pivots.end(), i) - pivots.begin();
      const auto l = [&](int k) {
        if (place == width) return local_panel[k * rows + i];
        return k < place ? top[place * width + k] : k == place ? 1.0 : 0.0;
      };
      for (int j = 0; j < width; ++j) {
        double sum = 0;
        for (int k = 0; k <= j; ++k) sum += l(k) * top[k * width + j];
        if (!(std::abs(sum - a[j * rows + i]) < 1e-13 && std::abs(l(j)) <= 1)) ++wrong;
      }
    }
    EXPECT_EQ(wrong, 0) << rows << " rows, " << (all_reduce ? "with" : "no") << " all-reduce";
  }

  void expect_first_of_equals_and_never_zero_or_nan(
      std::size_t rows, const PivotAllReduce<double>& all_reduce) const {
    std::vector<double> a(3 * rows);
    a[5] = std::nan("");
    a[700] = -2;
    a[2900] = 2;
    a[2 * rows + 2999] = 1;
    EXPECT_EQ(factor(a, 3, all_reduce).pivots, (std::vector<std::int64_t>{700, no_pivot, 2999}));
  }

  std::unique_ptr<Device> device = test::open_device(GetParam());
  std::unique_ptr<MatrixKernels<double>> kernels = make_kernels<double>(*device, device->stream());
  std::unique_ptr<Pivoting<double>> pivoting = make_pivoting(*device, device->stream());
};

TEST_P(DenseKernels, GenerateNetlibsEntriesInEitherOrder) {
  const Distribution distribution{1000, {7, 3, 1}, {7, 2, 0}};
  const Generator generator(*device, distribution);
  for (const Order order : {Order::row_major, Order::column_major}) {
    const int rows = distribution.local_rows();
    const int columns = distribution.local_columns();
    const OwnedMatrix<double> a(*device, rows, columns, order);
    const Buffer<double> packed(*device, std::int64_t{rows} * columns);
    kernels->generate(generator.entries(), a.view());
    kernels->copy(a.view(), {packed.data(), rows, columns, columns});
    std::vector<double> expected;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) {
        expected.push_back(
            entry(1000, distribution.rows.global(i), distribution.columns.global(j)));
      }
    }
    EXPECT_TRUE(download(*device, packed.data(), packed.size()) == expected);
  }
}

TEST_P(DenseKernels, ALargeGemmWithOddSidesIsExact) {
  const LargeGemm gemm(*device);
  const OwnedMatrix<double> a(*device, gemm.a().rows, gemm.a().columns, Order::column_major);
  kernels->copy(gemm.a(), a.view());
  kernels->multiply(gemm.c(), -1, a.view(), gemm.b(), 2);
  EXPECT_TRUE(gemm.is_right());
}

TEST_P(DenseKernels, ATriangularSolveMultipliesBack) {
  constexpr std::int64_t columns = 131;
  for (const int n : {1, 16, 17, 33, 64, 65, 200}) {
    std::vector<double> l(std::int64_t{n} * n);
    std::vector<double> b(n * columns);
    for (std::int64_t i = 0; i < std::ssize(l); ++i) l[i] = entry(n, i, 0) / 4;
    for (std::int64_t i = 0; i < std::ssize(b); ++i) b[i] = entry(n, i, n);
    const Buffer<double> triangle(*device, l);
    const Buffer<double> solved(*device, b);
    kernels->solve_unit_lower({triangle.data(), n, n, n}, {solved.data(), n, columns, columns});
    const std::vector<double> x = download(*device, solved.data(), solved.size());
    int wrong = 0;
    for (std::int64_t at = 0; at < std::ssize(b); ++at) {
      const std::int64_t i = at / columns;
      double sum = x[at];
      for (std::int64_t k = 0; k < i; ++k) sum += l[i * n + k] * x[k * columns + at % columns];
      if (!(std::abs(sum - b[at]) < 1e-13)) ++wrong;
    }
    EXPECT_EQ(wrong, 0) << n;
  }
}

// On a GPU, a short sub-panel on a single rank uses the cluster kernel, which compute-sanitizer's
// racecheck cannot run. So it has a test of its own.
TEST_P(DenseKernels, AShortSubPanelOnOneRankHasTheRightFactorsAndPivots) {
  for (const int rows : {33, 513, 5000, 8192}) expect_factors_multiply_back(rows, {});
  expect_first_of_equals_and_never_zero_or_nan(3000, {});
}

TEST_P(DenseKernels, OtherSubPanelsHaveTheRightFactorsAndPivots) {
  for (const PivotAllReduce<double>& all_reduce : all_reduces()) {
    for (const int rows : {33, 513, 5000, 8192, 8193, 70001}) {
      if (all_reduce || rows > 8192) expect_factors_multiply_back(rows, all_reduce);
    }
    expect_first_of_equals_and_never_zero_or_nan(all_reduce ? 3000 : 9000, all_reduce);
  }
}

TEST_P(DenseKernels, ASubPanelThatSuspendsHasTheRightFactorsAndIsCounted) {
  // On a shared device, the kernel suspends after 0.2 ms.
  pivoting->share_device();
  for (const int rows : {33, 5000, 70001}) expect_factors_multiply_back(rows, all_reduces().back());
  expect_first_of_equals_and_never_zero_or_nan(3000, all_reduces().back());
  EXPECT_EQ(pivoting->suspensions() > 0, device->works_in_background());
}

INSTANTIATE_TEST_SUITE_P(cpu, DenseKernels, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(cuda, DenseKernels, testing::Values(true));

}  // namespace
}  // namespace assay::dense
