#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <omp.h>

#include <cmath>
#include <numeric>
#include <random>

#include "benchmarks/hpcg/plan.hpp"
#include "benchmarks/hpcg/reference/plain_kernels.hpp"
#include "benchmarks/hpcg/tuned/tuned_kernels.hpp"
#include "benchmarks/hpcg/validation.hpp"
#include "hpcg/test_problem.hpp"

// Compares every kernel set, on any backend and any number of ranks, with serial CSR loops in the
// same row order. The matrix values are random and unsymmetric, so no kernel can rely on the
// stencil's values.

namespace assay::hpcg {
namespace {

/// Gauss-Seidel, one row at a time: colour by colour, or in natural order without an ordering.
class SerialMatrix final : public PlainMatrix {
 public:
  SerialMatrix(const Subdomain& subdomain, const Csr& a, const Ordering& ordering)
      : a_(a), order_(a.rows) {
    std::vector<std::ptrdiff_t> colours;
    for (int row = 0; row < a.rows; ++row) {
      const Triple p = subdomain.point(row);
      const int its_class = p[0] % 2 + 2 * (p[1] % 2) + 4 * (p[2] % ordering.period);
      colours.push_back(std::find(ordering.classes.begin(), ordering.classes.end(), its_class) -
                        ordering.classes.begin());
    }
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](int i, int j) { return colours[i] < colours[j]; });
  }
  void multiply(const double* x, double* y) override {
    for (int row = 0; row < a_.rows; ++row) {
      y[row] = 0;
      for (auto k = a_.offsets[row]; k < a_.offsets[row + 1]; ++k) {
        y[row] += a_.values[k] * x[a_.columns[k]];
      }
    }
  }
  void symgs(const double* r, double* x, bool /*x_is_zero*/) override {
    for (const int row : order_) relax_serially(a_, row, r, x);
    std::for_each(order_.rbegin(), order_.rend(), [&](int row) { relax_serially(a_, row, r, x); });
  }

 private:
  Csr a_;
  std::vector<int> order_;
};

class SerialOps final : public PlainOps {
 public:
  SerialOps(CgOps& cg, Storages storages) : cg_(cg), storages_(std::move(storages)) {}
  CgOps& cg() override { return cg_; }
  std::unique_ptr<PlainMatrix> matrix(const Subdomain& subdomain, const Csr& a,
                                      bool /*for_symgs*/) override {
    return std::make_unique<SerialMatrix>(subdomain, a, storages_.at(level_++).ordering);
  }

 private:
  CgOps& cg_;
  Storages storages_;
  int level_ = 0;
};

void randomise(TestProblem& tested) {
  Device& device = tested.context().device;
  std::mt19937 source(test::world().rank());
  std::uniform_real_distribution<double> factor(0.5, 1);
  for (const ProblemLevel& level : tested.problem()) {
    std::vector<double> values(level.subdomain().nonzeros());
    std::vector<double> diagonal(level.subdomain().rows());
    for (double& value : values) value = -factor(source);
    for (double& value : diagonal) value = 50 * factor(source);
    upload(device, values, level.csr().values);
    const Buffer<double> staged(device, diagonal);
    tested.context().operations.set_diagonal(level.csr(), staged.data());
    device.stream().synchronize();
  }
}

/// The relative difference in the 2-norm. Unlike a maximum, that norm propagates a NaN.
double difference(const Solver::Vector& actual, const Solver::Vector& expected) {
  double gap = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    gap += std::pow(actual.at(i) - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(gap / size);
}

void expect_same_results(Solver& actual, Solver& expected) {
  for (int level = 0; level < levels; ++level) {
    const auto x =
        random_vector(expected.kernels().subdomain(level).rows(), 1 + test::world().rank());
    EXPECT_LT(difference(actual.multiply(level, x), expected.multiply(level, x)), 1e-14) << level;
  }
  const int rows = expected.kernels().subdomain(0).rows();
  const auto r = random_vector(rows, 100 + test::world().rank());
  EXPECT_LT(difference(actual.precondition(r), expected.precondition(r)), 1e-14);
  for (const bool preconditioned : {true, false}) {
    EXPECT_LT(difference(actual.solve({.iterations = 3}, preconditioned).residuals,
                         expected.solve({.iterations = 3}, preconditioned).residuals),
              1e-12);
  }
  auto diagonal = random_vector(rows, 200);
  for (double& value : diagonal) value *= 30;
  actual.set_diagonal(diagonal);
  expected.set_diagonal(diagonal);
  EXPECT_LT(difference(actual.precondition(r), expected.precondition(r)), 1e-14);
}

struct Case {
  const char* backend;
  CgSettings settings;
};

class KernelSets : public testing::TestWithParam<Case> {
 protected:
  /// Compares the kernel set with the serial loops at one size. A period of 0 leaves the ordering
  /// to the backend.
  static void compare(const Triple& local, int period = 0,
                      void (*expect)(Solver&, Solver&) = expect_same_results,
                      void (*reorder)(Storages&) = nullptr) {
    SCOPED_TRACE(to_text(local) + ", period " + std::to_string(period));
    const CgSettings& s = GetParam().settings;
    TestProblem tested(GetParam().backend, local);
    TestProblem oracle("cpu", local);
    randomise(tested);
    randomise(oracle);

    Storages storages;
    std::unique_ptr<PlainOps> library;
    std::unique_ptr<KernelSet> kernels;
    if (s.kernels == KernelChoice::tuned) {
      storages = preferred_storages(tested.context(), tested.problem(), s.smoother);
      for (Storage& storage : storages) {
        if (period != 0) storage.ordering = plane_ordering(period);
      }
      if (reorder != nullptr) reorder(storages);
      kernels =
          make_tuned_kernels(tested.context(), tested.problem(), storages, s.smoother, s.shortcuts);
    } else {
      if (s.kernels == KernelChoice::library) library = make_library(tested.context().device);
      kernels = make_plain_kernels(tested.context(), tested.problem(),
                                   library ? *library : tested.context().operations, s.smoother,
                                   library && !s.has_no_shortcuts());
    }
    SerialOps serial(oracle.context().operations.cg(), storages);
    expect(*tested.solver(std::move(kernels)),
           *oracle.solver(
               make_plain_kernels(oracle.context(), oracle.problem(), serial, s.smoother, false)));
  }
};

TEST_P(KernelSets, MatchesTheReferenceOnRandomValues) {
  compare({16, 16, 16});
  compare({40, 16, 24}, 6);
}

/// This test is short enough to run under a device simulator.
TEST_P(KernelSets, MatchesItAfterOneIteration) {
  compare({16, 16, 16}, 0, [](Solver& actual, Solver& expected) {
    EXPECT_LT(difference(actual.solve({.iterations = 1}).residuals,
                         expected.solve({.iterations = 1}).residuals),
              1e-12);
  });
}

TEST_P(KernelSets, MatchesItOnAwkwardSizes) {
  compare({16, 56, 24});
  compare({24, 24, 72}, 2);
  compare({72, 40, 16}, 32);
}

TEST_P(KernelSets, MatchesItWithTheSlicesOfALargeLevel) {
  if (GetParam().backend != std::string("cuda")) GTEST_SKIP() << "only CUDA has such slices";
  compare({56, 40, 24}, 4, expect_same_results,
          [](Storages& storages) { storages[0].slice_rows = storages[1].slice_rows = 256; });
  // In the hump ordering, the two halves of the slabs meet in the middle of a sweep.
  compare({72, 56, 40}, 12, expect_same_results, use_hump_orderings);
}

class HumpOrderedKernels : public KernelSets {};

// tests/run repeats a test of this name on several ranks.
TEST_P(HumpOrderedKernels, MatchesTheReferenceOnRandomValues) {
  const int usual = omp_get_max_threads();
  // These give one slab, slabs that fill nz, a short last slab, threads that share colours, and a
  // slab for each thread on the second level.
  for (const auto& [threads, period] : {std::pair{1, 24}, {3, 8}, {2, 14}, {2, 6}, {6, 4}}) {
    if (threads > 1 && test::world().size() > 1) continue;  // The ranks already fill the cores.
    omp_set_num_threads(threads);
    compare({16, 16, 24}, period, expect_same_results, use_hump_orderings);
  }
  omp_set_num_threads(usual);
}

TEST_P(KernelSets, MatchesItWithAnyThreadsAndInstructionSet) {
  const int usual = omp_get_max_threads();
  for (const int threads : {1, 3, 7}) {
    omp_set_num_threads(threads);
    compare({24, 40, 24});
  }
  omp_set_num_threads(usual);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    compare({24, 16, 16});
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(ReferencePhase, HasTheSerialResidualsBitForBitOnAnyThreads) {
  const int usual = omp_get_max_threads();
  TestProblem problem("cpu", {24, 16, 32});
  const Context context = problem.context();
  for (const Smoother& smoother : {Smoother{}, {Smoother::Kind::jacobi, 2, 0.8}}) {
    const auto residuals = [&](PlainOps& ops, bool takes_shortcuts) {
      auto kernels = make_plain_kernels(context, problem.problem(), ops, smoother, takes_shortcuts);
      return problem.solver(std::move(kernels))->solve({.iterations = 4}).residuals;
    };
    omp_set_num_threads(1);
    SerialOps serial(context.operations.cg(), {});
    const std::vector<double> expected = residuals(serial, false);
    for (const int threads : {1, 2, 3, 16}) {
      omp_set_num_threads(threads);
      EXPECT_EQ(residuals(context.operations, true), expected) << threads;
    }
  }
  omp_set_num_threads(usual);
}

// The iteration counts of the hump orderings come from a separate matrix-free simulation, which
// gave this residual too.
TEST(HumpOrderings, GiveTheSimulatedResidual) {
  TestProblem problem("cpu", {32, 32, 32});
  Storages storages = preferred_storages(problem.context(), problem.problem(), {});
  for (int l = 0; l < levels; ++l) storages[l].ordering = plane_ordering(l == 0 ? 16 : 2);
  use_hump_orderings(storages);
  const auto solver = problem.solver(
      make_tuned_kernels(problem.context(), problem.problem(), storages, {}, Shortcuts::vendor));
  EXPECT_NEAR(solver->solve({.iterations = 6}).final_residual() / 0.01634, 1, 1e-4);
}

std::vector<Case> cases(const char* backend) {
  constexpr auto jacobi = Smoother::Kind::jacobi;
  std::vector<Case> all;
  for (const KernelChoice kernels :
       {KernelChoice::tuned, KernelChoice::library, KernelChoice::reference}) {
    if (kernels == KernelChoice::library && std::string(backend) != "cuda") continue;
    for (const Smoother& smoother : {Smoother{}, {jacobi, 1, 1}, {jacobi, 2, 0.8}}) {
      for (const Shortcuts shortcuts : {Shortcuts::none, Shortcuts::vendor, Shortcuts::all}) {
        // Skip values of --shortcuts that make no difference to this kernel set.
        if (shortcuts == Shortcuts::none && kernels == KernelChoice::reference) continue;
        if (shortcuts == Shortcuts::all && (kernels != KernelChoice::tuned || smoother.is_jacobi()))
          continue;
        all.push_back(
            {backend, {.smoother = smoother, .kernels = kernels, .shortcuts = shortcuts}});
      }
    }
  }
  return all;
}

std::vector<Case> tuned_symgs_cases(const char* backend) {
  std::vector<Case> all = cases(backend);
  std::erase_if(all, [](const Case& c) {
    return c.settings.kernels != KernelChoice::tuned || c.settings.smoother.is_jacobi();
  });
  return all;
}

std::string name_of(const testing::TestParamInfo<Case>& info) {
  const CgSettings& s = info.param.settings;
  return std::string(s.kernels_name()) + "_" + s.smoother.name() +
         std::to_string(s.smoother.sweeps) + "_" + s.shortcuts_name();
}

INSTANTIATE_TEST_SUITE_P(cpu, KernelSets, testing::ValuesIn(cases("cpu")), name_of);
INSTANTIATE_TEST_SUITE_P(cuda, KernelSets, testing::ValuesIn(cases("cuda")), name_of);
INSTANTIATE_TEST_SUITE_P(opencl, KernelSets, testing::ValuesIn(cases("opencl")), name_of);
INSTANTIATE_TEST_SUITE_P(cpu, HumpOrderedKernels, testing::ValuesIn(tuned_symgs_cases("cpu")),
                         name_of);
INSTANTIATE_TEST_SUITE_P(cuda, HumpOrderedKernels, testing::ValuesIn(tuned_symgs_cases("cuda")),
                         name_of);
INSTANTIATE_TEST_SUITE_P(opencl, HumpOrderedKernels, testing::ValuesIn(tuned_symgs_cases("opencl")),
                         name_of);

}  // namespace
}  // namespace assay::hpcg
