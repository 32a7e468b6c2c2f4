#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <omp.h>

#include <atomic>
#include <map>
#include <stdexcept>
#include <thread>

#include "benchmarks/dense/cpu/cpu_engines.hpp"
#include "benchmarks/dense/cpu/micro_kernels.hpp"
#include "platform/backend/cpu/cpu_device.hpp"
#include "platform/device/row_bands.hpp"

namespace assay::dense {
namespace {

class CpuThreads : public testing::Test {
 protected:
  static constexpr int threads = 5;

  CpuThreads() { omp_set_num_threads(threads); }
  ~CpuThreads() override {
    omp_set_num_threads(usual_threads_);
    hwy::SetSupportedTargetsForTest(0);
  }

  /// A matrix of small integers, so that all sums are exact.
  OwnedMatrix<double> integers(int rows, int columns, Order order = Order::row_major) {
    OwnedMatrix<double> a(*device, rows, columns, order);
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) *a.view().at(i, j) = (i * 7 + j * 3 + i * j + rows) % 9 - 4;
    }
    return a;
  }

  /// The entries in which the engine's C -= A B, in two parts, differs from the plain sums.
  int wrong_entries(GemmEngine<double>& engine, GemmSize size, Order c_order, Order b_order) {
    const auto a = integers(size.rows, size.inner, Order::column_major);
    const auto b = integers(size.inner, size.columns, b_order);
    // C has one more row and column than the GEMM may change.
    const auto c = integers(size.rows + 1, size.columns + 1, c_order);
    const auto before = integers(size.rows + 1, size.columns + 1, c_order);
    team.lead([&] {
      engine.prepare(a.view());
      for (const auto& [begin, end] :
           {std::pair{0, size.columns / 3}, {size.columns / 3, size.columns}}) {
        engine.subtract_prepared(c.view().row_range(0, size.rows).column_range(begin, end),
                                 b.view().column_range(begin, end));
      }
    });
    int wrong = 0;
    for (int i = 0; i <= size.rows; ++i) {
      for (int j = 0; j <= size.columns; ++j) {
        double expected = *before.view().at(i, j);
        for (int k = 0; k < size.inner && i < size.rows && j < size.columns; ++k) {
          expected -= *a.view().at(i, k) * *b.view().at(k, j);
        }
        wrong += *c.view().at(i, j) == expected ? 0 : 1;
      }
    }
    return wrong;
  }

  std::unique_ptr<Device> device = make_cpu_device();
  ThreadTeam& team = *device->team();

 private:
  int usual_threads_ = omp_get_max_threads();
};

TEST_F(CpuThreads, RunEveryTaskOnceHoweverUnevenlyTheyAreOwned) {
  std::vector<std::atomic<int>> background(200);
  std::vector<std::atomic<int>> urgent(1000);
  team.lead([&] {
    for (int round = 0; round < 20; ++round) {
      team.queue({[=](int thread) { return thread == round % threads ? 200 : 0; },
                  [&](int /*owner*/, int index) { ++background[index]; }});
      team.for_ranges(1000, 1 + round, [&](int begin, int end) {
        for (int i = begin; i < end; ++i) ++urgent[i];
      });
      EXPECT_EQ(std::count(urgent.begin(), urgent.end(), round + 1), 1000);
    }
  });
  EXPECT_EQ(std::count(background.begin(), background.end(), 20), 200);
}

TEST_F(CpuThreads, WorkInTheBackgroundWhileTheLeaderDoesSomethingElse) {
  std::atomic<int> done = 0;
  team.lead([&] {
    // Even the leader's own tasks are done without it.
    team.queue({[](int /*thread*/) { return 3; }, [&](int /*owner*/, int /*index*/) { ++done; }});
    while (team.is_working_in_background()) std::this_thread::yield();
    EXPECT_EQ(done, 3 * threads);
  });
}

TEST_F(CpuThreads, EndTheirTasksBeforeAnErrorLeavesTheTeam) {
  std::atomic<int> done = 0;
  const auto fail = [&] {
    team.queue({[](int /*thread*/) { return 99; }, [&](int /*owner*/, int /*index*/) { ++done; }});
    throw std::runtime_error("a lost rank");
  };
  EXPECT_THROW(team.lead(fail), std::runtime_error);
  EXPECT_EQ(done, 99 * threads);
}

TEST_F(CpuThreads, RunOnlyTheirOwnTasksOutsideTheSchedule) {
  std::atomic<int> at_home = 0;
  team.run({[](int thread) { return 10 * thread; },
            [&](int owner, int /*index*/) { at_home += omp_get_thread_num() == owner ? 1 : 0; }});
  EXPECT_EQ(at_home, 100);
}

TEST_F(CpuThreads, KeepTheirRowsWhileTheTrailingMatrixShrinks) {
  // Returns each row's thread, by the row's distance from the end of the matrix.
  const auto owners = [](int rows) {
    const RowBands bands{rows, threads, band_height};
    std::multimap<int, int> found;
    for (int thread = 0; thread < threads; ++thread) {
      for (int index = 0; index < bands.count_of(thread); ++index) {
        const int band = bands.band(thread, index);
        for (int i = bands.top(band); i < bands.bottom(band); ++i) found.emplace(rows - i, thread);
      }
    }
    return found;
  };
  const auto all = owners(1001);
  for (const int rows : {1001, 777, 48, 1}) {
    const auto trailing = owners(rows);
    ASSERT_EQ(trailing.size(), rows);
    EXPECT_TRUE(std::ranges::includes(all, trailing));
  }
}

TEST_F(CpuThreads, MultiplyExactlyOnEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const GemmSize size : {GemmSize{1, 1, 1}, {48, 72, 8}, {301, 53, 37}, {57, 400, 401}}) {
      ThinKernels<double> thin(team);
      const auto packed = make_packed_engine<double>(*device, size);
      for (const Order c : {Order::row_major, Order::column_major}) {
        for (const Order b : {Order::row_major, Order::column_major}) {
          EXPECT_EQ(wrong_entries(thin, size, c, b), 0) << size.rows;
          EXPECT_EQ(wrong_entries(*packed, size, c, b), 0) << size.rows;
        }
      }
    }
  }
}

TEST_F(CpuThreads, SolveExactlyOnEveryInstructionSet) {
  constexpr int order = 43;
  constexpr int columns = 701;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const auto l = integers(order, order);
    const auto x = integers(order, columns);
    const auto b = integers(order, columns);
    for (int i = 0; i < order; ++i) {
      for (int k = 0; k < i; ++k) {
        for (int j = 0; j < columns; ++j)
          *b.view().at(i, j) += *l.view().at(i, k) * *x.view().at(k, j);
      }
    }
    ThinKernels<double>(team).solve_unit_lower(l.view(), b.view());
    for (int i = 0; i < order; ++i) {
      EXPECT_TRUE(std::equal(b.view().at(i, 0), b.view().at(i, columns), x.view().at(i, 0)))
          << hwy::TargetName(target) << ", row " << i;
    }
  }
}

}  // namespace
}  // namespace assay::dense
