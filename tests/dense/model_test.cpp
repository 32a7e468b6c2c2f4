#include <gtest/gtest.h>

#include <cmath>

#include "benchmarks/dense/grid.hpp"
#include "benchmarks/dense/kernels.hpp"
#include "benchmarks/dense/pivot_patience.hpp"
#include "benchmarks/dense/pivoting.hpp"
#include "benchmarks/dense/row_moves.hpp"

namespace assay::dense {
namespace {

TEST(Generator, IsNetlibsToTheBit) {
  EXPECT_EQ(jump(1)(100), 9224323878554545557U);
  EXPECT_EQ(jump(2)(100), 2137401632788672050U);
  EXPECT_EQ(entry(1000, 0, 0), -5.159944193766641e-05);
  EXPECT_EQ(entry(1000, 2, 0), 0.4436836675989427);
  EXPECT_EQ(entry(1000, 0, 1), -0.3044593982094538);
  EXPECT_EQ(entry(1000, 999, 999), -0.4588445242892768);
  EXPECT_EQ(entry(1000, 0, 1000), 0.03385556116369698);
}

TEST(Generator, GivesThePublishedRightSideBeyond32Bits) {
  constexpr std::int64_t n = 299008;
  double norm = 0;
  for (std::int64_t i = 0; i < n; ++i) norm = std::max(norm, std::abs(entry(n, i, n)));
  EXPECT_NEAR(norm, 0.4999994346680141, 1e-16);
}

TEST(Axis, DealsEveryIndexToOneRankInOrder) {
  for (int rank = 0; rank < 3; ++rank) {
    const Axis axis{4, 3, rank};
    int below = 0;
    for (int global = 0; global < 50; ++global) {
      EXPECT_EQ(axis.local(global), below);
      if (axis.owns(global)) {
        EXPECT_EQ(axis.global(below++), global);
      }
    }
    EXPECT_EQ(below, rank == 0 ? 18 : 16);
  }
}

TEST(Grid, IsTheSquarestWithNoMoreRowsThanColumns) {
  EXPECT_EQ(squarest_grid(1), (GridShape{1, 1}));
  EXPECT_EQ(squarest_grid(7), (GridShape{1, 7}));
  EXPECT_EQ(squarest_grid(24), (GridShape{4, 6}));
  EXPECT_EQ(squarest_grid(100000), (GridShape{250, 400}));
}

TEST(Grid, OfCpuRanksHasAboutTwiceAsManyColumnsAsRows) {
  EXPECT_EQ(cpu_grid(2), (GridShape{1, 2}));
  EXPECT_EQ(cpu_grid(4), (GridShape{1, 4}));
  EXPECT_EQ(cpu_grid(16), (GridShape{2, 8}));
  EXPECT_EQ(cpu_grid(49), (GridShape{7, 7}));
  EXPECT_EQ(cpu_grid(192), (GridShape{8, 24}));
}

TEST(RowMoves, FollowARowThatIsDisplacedTwice) {
  // The first swap moves row 2 to row 3, and the second swap moves it on to row 9.
  const RowMoves moves = plan_row_moves({10, {2, 2, 0}, {}}, 2, {3, 9});
  EXPECT_EQ(moves.swaps, (std::vector<std::int64_t>{3, 9}));
  EXPECT_EQ(moves.top_owner, 1);
  EXPECT_EQ(moves.pivot_starts, (std::vector{0, 1, 2}));
  EXPECT_EQ(moves.pivot_places, (std::vector{1, 0}));
  EXPECT_EQ(moves.displaced, std::vector{0});
  EXPECT_EQ(moves.my_vacancies, std::vector{3});
}

TEST(RowMoves, SendNoDisplacedRowThatStaysWithTheTopBlocksOwner) {
  // Rank 0 of 2 owns the top block and row 8. Rank 1 owns rows 5 and 6.
  const RowMoves moves = plan_row_moves({12, {4, 2, 0}, {}}, 0, {8, 5, 2, 6});
  EXPECT_EQ(moves.displaced_starts, (std::vector{0, 0, 2}));
  EXPECT_EQ(moves.displaced, (std::vector{1, 3, 0}));
  EXPECT_EQ(moves.my_vacancies, std::vector{4});
}

/// Plays one panel on ranks whose kernels take `relaunch_s` to resume, and of which the first is
/// that late for the first column. Returns the most suspensions of any rank.
int most_suspensions(int ranks, int columns, double relaunch_s, bool is_limit_fixed) {
  std::vector<PivotPatience> patience(ranks);
  std::vector<double> late_s(ranks);
  std::vector<int> suspensions(ranks);
  late_s[0] = relaunch_s;
  for (int column = 0; column < columns; ++column) {
    const double latest_s = std::ranges::max(late_s);
    for (int rank = 0; rank < ranks; ++rank) {
      const double wait_s = latest_s - late_s[rank];
      const bool suspends = wait_s > patience[rank].limit_s();
      if (!is_limit_fixed) patience[rank].note_wait(wait_s);
      suspensions[rank] += suspends ? 1 : 0;
      late_s[rank] = suspends ? relaunch_s : 0;
    }
  }
  return std::ranges::max(suspensions);
}

TEST(PivotPatience, EndsAChainOfSuspensionsThatAFixedLimitSustains) {
  for (const int ranks : {2, 3, 25}) {
    EXPECT_EQ(most_suspensions(ranks, 2048, 0.5 * PivotPatience::min_s, false), 0);
    for (const double relaunch_s : {1.1 * PivotPatience::min_s, 0.05, 10.0}) {
      EXPECT_EQ(most_suspensions(ranks, 2048, relaunch_s, true), 1024);
      EXPECT_EQ(most_suspensions(ranks, 2048, relaunch_s, false), 1);
    }
  }
}

TEST(PivotPatience, ForgetsLongWaitsWhenAPanelBegins) {
  PivotPatience patience;
  patience.note_wait(3);
  patience.note_wait(1);
  EXPECT_EQ(patience.limit_s(), 6);
  patience.begin_panel();
  EXPECT_EQ(patience.limit_s(), PivotPatience::min_s);
}

TEST(RowMoves, LeaveARowInPlaceForAPivotThatIsMissingRepeatedOrOutOfRange) {
  const RowMoves moves = plan_row_moves({20, {5}, {}}, 5, {12, no_pivot, 12, 20, 4});
  EXPECT_EQ(moves.swaps, (std::vector<std::int64_t>{12, 6, 7, 8, 9}));
}

}  // namespace
}  // namespace assay::dense
