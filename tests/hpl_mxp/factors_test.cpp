#include "benchmarks/hpl_mxp/factors.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "benchmarks/hpl_mxp/factors_check.hpp"
#include "benchmarks/hpl_mxp/gmres.hpp"
#include "hpl_mxp/simulated_kernels.hpp"
#include "hpl_mxp/test_system.hpp"
#include "platform/backend/cpu/blas.hpp"

// On an easy matrix, the refinement converges even with a wrong LU, so these tests check the
// factors themselves.

namespace assay::hpl_mxp {
namespace {

constexpr std::array all_precisions = {Precision::fp32, Precision::tf32, Precision::fp16,
                                       Precision::bf16};

/// A device with its kernels.
struct Backend {
  std::unique_ptr<Device> device;
  dense::MatrixKernelsFactory<double> fp64 = dense::make_kernels<double>;
  dense::MatrixKernelsFactory<float> fp32 = dense::make_kernels<float>;
  MatrixKernelsFactory mixed = make_kernels;

  static Backend simulated(unsigned seed) {
    return {std::make_unique<test::LazyDevice>(seed), test::LazyKernels<double>::make,
            test::LazyKernels<float>::make, test::SimulatedKernels::make};
  }
};

/// Gathers the whole matrix from all ranks, row-major.
std::vector<double> gather(const TestSystem& system, const Matrix& part) {
  const std::int64_t n = system.distribution.n;
  const std::vector<float> mine = download(system.device, part.data, part.rows * part.stride);
  std::vector<double> all(n * n);
  for (int i = 0; i < part.rows; ++i) {
    for (int j = 0; j < part.columns; ++j) {
      all[system.distribution.rows.global(i) * n + system.distribution.columns.global(j)] =
          mine[i * part.stride + j];
    }
  }
  system.grid.all.sum_in_place(all);
  return all;
}

/// Inverts both triangles of `a` in place. The lower triangle has a unit diagonal.
void invert_triangles(const dense::Matrix<double>& a) {
  const auto invert = [](const dense::Matrix<double>& upper, bool is_unit) {
    for (int j = 0; j < upper.rows; ++j) {
      const double pivot = is_unit ? 1 : *upper.at(j, j) = 1 / *upper.at(j, j);
      for (int i = 0; i < j; ++i) {
        double sum = (is_unit ? 1 : *upper.at(i, i)) * *upper.at(i, j);
        for (int k = i + 1; k < j; ++k) sum += *upper.at(i, k) * *upper.at(k, j);
        *upper.at(i, j) = -sum * pivot;
      }
    }
  };
  invert(a, false);
  invert(a.transposed(), true);
}

/// Gathers L and U, and undoes the inversion of their diagonal blocks.
std::vector<double> gather_factors(const TestSystem& system, const Factors& factors) {
  std::vector<double> all = gather(system, factors.matrix());
  const auto n = static_cast<int>(system.distribution.n);
  const dense::Matrix<double> whole{all.data(), n, n, n};
  for (std::int64_t k = 0; k < system.distribution.steps(); ++k) {
    const auto start = static_cast<int>(system.distribution.start(k));
    const int width = system.distribution.width(k);
    invert_triangles(whole.block(start, start, width, width));
  }
  return all;
}

/// Counts the entries that violate |A - L U| <= error (|L| |U| + m). L21 and U12 pass through two
/// GEMMs, which round four operands, and FP32 accumulates up to n terms. Multiplying by an inverse
/// mixes the entries of a row or column, so errors are also relative to m, the largest off-diagonal
/// entry.
int count_inexact(const std::vector<double>& a, const std::vector<double>& lu, std::int64_t n,
                  Precision precision) {
  const double error = 4 * format_of(precision).unit_roundoff() + static_cast<double>(n) * 0x1p-24;
  double m = 0;
  for (std::int64_t i = 0; i < n * n; ++i) m = std::max(m, i % (n + 1) != 0 ? std::abs(a[i]) : 0);
  int count = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      double sum = 0;
      double magnitude = 0;
      for (std::int64_t k = 0; k <= std::min(i, j); ++k) {
        const double term = (k == i ? 1 : lu[i * n + k]) * lu[k * n + j];
        sum += term;
        magnitude += std::abs(term);
      }
      if (!(std::abs(a[i * n + j] - sum) <= error * (magnitude + m))) ++count;
    }
  }
  return count;
}

std::vector<double> lapacks_solution(std::vector<double> a, int n) {
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < i; ++j) std::swap(a[i * n + j], a[j * n + i]);
  }
  std::vector<double> x = dense::right_side({n, {}, {}});
  std::vector<int> pivots(n);
  blas().getrf(1, n, a.data(), n, pivots.data());
  blas().getrs(n, a.data(), n, pivots.data(), x.data());
  return x;
}

void expect_right_factors_and_solution(const Backend& backend, const dense::Grid& grid,
                                       MatrixKind kind, Precision precision, dense::Shape shape) {
  SCOPED_TRACE(testing::Message() << matrix_names.at(static_cast<int>(kind)) << ", "
                                  << format_of(precision).name << ", N " << shape.n << ", NB "
                                  << shape.nb << ", grid " << grid.column.size() << "x"
                                  << grid.row.size());
  const TestSystem system(*backend.device, backend.fp64, grid, kind, shape);
  Factors factors(system.device, *system.transport, grid, system.distribution, precision,
                  backend.fp32, backend.mixed);
  factors.load(system.generator.entries());
  factors.factor([](double /*done*/) {});
  const std::vector<double> a = whole_matrix(kind, shape.n);
  const std::vector<double> lu = gather_factors(system, factors);
  if (grid.all.is_root()) {
    EXPECT_EQ(count_inexact(a, lu, shape.n, precision), 0);
  }

  Gmres gmres(system.device, *system.transport, *system.kernels, grid, system.distribution,
              system.generator.entries());
  const Refinement refinement =
      gmres.solve([&](const double* v, double* z) { factors.solve(v, z); }, max_iterations);
  EXPECT_TRUE(refinement.has_converged);
  EXPECT_LE(refinement.iterations, precision == Precision::fp32 ? 2 : 12);

  // The tolerance is the residual's limit times a condition number of 1000.
  const std::vector<double> expected = lapacks_solution(a, shape.n);
  const double tolerance = 32e3 * shape.n * 0x1p-53 * dense::infinity_norm(expected, {});
  const std::vector<double> x = download(system.device, gmres.solution(), factors.matrix().columns);
  int wrong = 0;
  for (int j = 0; j < std::ssize(x); ++j) {
    if (!(std::abs(x[j] - expected[system.distribution.columns.global(j)]) <= tolerance)) ++wrong;
  }
  EXPECT_EQ(wrong, 0);
}

class MxpFactors : public testing::TestWithParam<bool> {
 protected:
  /// A CPU has only FP32 and BF16, so the other precisions are simulated there.
  static Backend backend_for(Precision precision) {
    const bool is_on_cpus = precision == Precision::fp32 || precision == Precision::bf16;
    if (GetParam() || is_on_cpus) return {test::open_device(GetParam())};
    return Backend::simulated(1);
  }
};

TEST_P(MxpFactors, MultiplyBackAndRefineToLapacksSolutionOnAnyGrid) {
  std::vector<dense::Shape> shapes = {{1, 1}, {2, 1}, {7, 64}, {7, 1024}, {128, 64}, {400, 150}};
  for (const dense::Shape& shape : dense::random_shapes(2, 250, 90)) shapes.push_back(shape);
  dense::for_each_grid([&](const dense::Grid& grid) {
    for (const Precision precision : all_precisions) {
      const Backend backend = backend_for(precision);
      for (const MatrixKind kind : all_matrices) {
        for (const dense::Shape& shape : shapes) {
          expect_right_factors_and_solution(backend, grid, kind, precision, shape);
        }
      }
    }
  });
}

TEST_P(MxpFactors, AreRightWithDiagonalBlocksOfManyTiles) {
  dense::for_each_grid([&](const dense::Grid& grid) {
    for (const MatrixKind kind : {MatrixKind::scaled, MatrixKind::fasi_higham}) {
      expect_right_factors_and_solution(backend_for(Precision::tf32), grid, kind, Precision::tf32,
                                        {450, 448});
    }
  });
}

TEST_P(MxpFactors, AreRightInAnyOrderOfAGpusStreams) {
  if (GetParam()) GTEST_SKIP() << "this test uses a mock GPU";
  dense::for_each_grid([&](const dense::Grid& grid) {
    unsigned seed = 0;
    for (const dense::Shape& shape : dense::random_shapes(36, 150, 14)) {
      ++seed;
      expect_right_factors_and_solution(Backend::simulated(seed), grid, all_matrices[seed % 3],
                                        all_precisions[seed % 4], shape);
    }
  });
}

TEST_P(MxpFactors, AreRightWithUpdatesInFp8) {
  const Backend backend = backend_for(Precision::fp8);
  dense::for_each_grid([&](const dense::Grid& grid) {
    for (const MatrixKind kind : all_matrices) {
      for (const dense::Shape shape : {dense::Shape{7, 16}, {33, 16}, {250, 48}, {401, 144}}) {
        expect_right_factors_and_solution(backend, grid, kind, Precision::fp8, shape);
      }
    }
  });
}

TEST_P(MxpFactors, InFp8PassTheirCheckUnlessAnUpdateIsLeftOut) {
  const Backend backend = backend_for(Precision::fp8);
  dense::for_each_grid([&](const dense::Grid& grid) {
    const auto status = [&](MatrixKind kind, bool skips) {
      const TestSystem system(*backend.device, backend.fp64, grid, kind, {1024, 32});
      Factors factors(system.device, *system.transport, grid, system.distribution, Precision::fp8,
                      backend.fp32, backend.mixed);
      if (skips) factors.skip_first_updates(1);
      factors.load(system.generator.entries());
      factors.factor([](double /*done*/) {});
      const Check check =
          check_factors(factors, Precision::fp8, kind, system.device, *system.kernels, grid,
                        system.distribution, system.generator.entries());
      return check.status;
    };
    for (const MatrixKind kind : all_matrices)
      EXPECT_EQ(status(kind, false), Check::Status::passed);
    EXPECT_EQ(status(MatrixKind::scaled, true), Check::Status::failed);
  });
}

TEST_P(MxpFactors, AreFasiAndHighamsConstants) {
  constexpr std::int64_t n = 1000;
  dense::for_each_grid([&](const dense::Grid& grid) {
    for (const Precision precision : all_precisions) {
      // An update sums NB equal terms, in which any GEMM makes many FP32 roundoffs of error. With
      // the power of two nearest the true beta, the sums are exact.
      const double beta = precision == Precision::fp32 ? 0x1p-8 : fasi_higham_beta(n);
      const Backend backend = backend_for(precision);
      const TestSystem system(*backend.device, backend.fp64, grid, MatrixKind::fasi_higham,
                              {n, 136});
      Factors factors(system.device, *system.transport, grid, system.distribution, precision,
                      backend.fp32, backend.mixed);
      factors.load(dense::Generator(system.device, system.distribution,
                                    fasi_higham(system.distribution, beta))
                       .entries());
      factors.factor([](double /*done*/) {});
      const std::vector<double> lu = gather_factors(system, factors);
      // Later steps amplify one step's error by up to the condition number.
      const double tolerance = std::min(0.5, 1000 * format_of(precision).unit_roundoff());
      int wrong = 0;
      for (std::int64_t i = 0; i < n; ++i) {
        for (std::int64_t j = 0; j < n; ++j) {
          const double exact = i == j ? 1 : i < j ? -beta : -beta / 2;
          if (!(std::abs(lu[i * n + j] / exact - 1) < tolerance)) ++wrong;
        }
      }
      EXPECT_EQ(wrong, 0) << format_of(precision).name;
    }
  });
}

/// Without scaling, the huge entries would overflow FP16 and the tiny ones would flush to zero.
TEST_P(MxpFactors, HoldForHugeAndTinyEntriesInFp16) {
  const Backend backend = backend_for(Precision::fp16);
  dense::for_each_grid([&](const dense::Grid& grid) {
    constexpr int n = 200;
    const TestSystem system(*backend.device, backend.fp64, grid, MatrixKind::scaled, {n, 32});
    for (const float factor : {0x1p40F, 0x1p-40F}) {
      Factors factors(system.device, *system.transport, grid, system.distribution, Precision::fp16,
                      backend.fp32, backend.mixed);
      factors.load(system.generator.entries());
      const Matrix& part = factors.matrix();
      std::vector<float> values = download(system.device, part.data, part.rows * part.stride);
      for (float& value : values) value *= factor;
      upload(system.device, values, part.data);
      const std::vector<double> a = gather(system, part);
      factors.factor([](double /*done*/) {});
      EXPECT_EQ(count_inexact(a, gather_factors(system, factors), n, Precision::fp16), 0) << factor;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(cpu, MxpFactors, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(cuda, MxpFactors, testing::Values(true));

TEST(MxpMatrices, FasiAndHighamsHasThePublishedBetaAndAConditionNumberOf1000) {
  EXPECT_NEAR(fasi_higham_beta(1000), 3.83400e-3, 1e-8);
  EXPECT_NEAR(fasi_higham_beta(92160), 4.15068e-5, 1e-10);

  // LAPACK reads the row-major matrix as its transpose, so each solve gives a row of the inverse.
  constexpr int n = 150;
  std::vector<double> a = whole_matrix(MatrixKind::fasi_higham, n);
  const auto magnitude = [](const double* row) {
    return std::accumulate(row, row + n, 0.0,
                           [](double sum, double v) { return sum + std::abs(v); });
  };
  double norm = 0;
  for (std::size_t i = 0; i < n; ++i) norm = std::max(norm, magnitude(&a[i * n]));
  std::vector<int> pivots(n);
  blas().getrf(1, n, a.data(), n, pivots.data());
  double inverse_norm = 0;
  for (int i = 0; i < n; ++i) {
    std::vector<double> row(n);
    row[i] = 1;
    blas().getrs(n, a.data(), n, pivots.data(), row.data());
    inverse_norm = std::max(inverse_norm, magnitude(row.data()));
  }
  EXPECT_NEAR(norm * inverse_norm, 1000, 1e-3);
}

TEST(MxpMatrices, TheOthersDifferFromNetlibsOnTheDiagonalAlone) {
  constexpr std::int64_t n = 36;
  const std::vector<double> scaled = whole_matrix(MatrixKind::scaled, n);
  const std::vector<double> dominant = whole_matrix(MatrixKind::dominant, n);
  for (std::int64_t i = 0; i < n; ++i) {
    double magnitude = 0;
    for (std::int64_t j = 0; j < n; ++j) {
      const double netlibs = dense::entry(n, i, j);
      magnitude += std::abs(netlibs);
      EXPECT_EQ(scaled[i * n + j], netlibs + (i == j ? 6 : 0));
      EXPECT_TRUE(i == j || dominant[i * n + j] == netlibs);
    }
    EXPECT_NEAR(dominant[i * n + i], magnitude, 1e-13);
  }
}

}  // namespace
}  // namespace assay::hpl_mxp
