#include "benchmarks/hpl/plan.hpp"

#include <gmock/gmock.h>

#include "benchmarks/hpl/measure.hpp"
#include "benchmarks/hpl_mxp/plan.hpp"

namespace assay::hpl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The placement of one rank with an H100's memory.
Placement gpu_node(double gpu_free_bytes = 84.4e9) {
  Placement placement;
  placement.backend = &default_gpu_backend();
  placement.host_memory = {128e9, 128e9, 120e9, 0, "the host"};
  placement.gpu_memory = {85e9, 85e9, gpu_free_bytes, 0, "the GPU"};
  return placement;
}

Request of_order(std::int64_t n) {
  Request request;
  request.n = n;
  return request;
}

TEST(HplPlan, NeverRoundsAGivenSize) {
  EXPECT_EQ(make_plan(of_order(30011), gpu_node(), 1, false).n, 30011);
}

TEST(HplPlan, FitsOneCopyOfTheMatrixIn80GiB) {
  EXPECT_LT(make_plan(of_order(98304), gpu_node(), 1, false).need.gpu_bytes, 81e9);
}

TEST(HplPlan, FitsTheMixedPrecisionMatrixWithNoCopyInFp64) {
  const hpl_mxp::Plan plan = hpl_mxp::make_plan({of_order(135168)}, gpu_node(), 1, false);
  EXPECT_EQ(plan.precision, Precision::bf16);
  EXPECT_LT(plan.need.gpu_bytes, 80e9);
}

TEST(HplPlan, TakesTheWidestMixedPrecisionBlocksOnlyIfTheyFit) {
  EXPECT_EQ(hpl_mxp::make_plan({of_order(131072)}, gpu_node(), 1, false).nb, 8192);
  for (std::int64_t n = 130000; n < 137000; n += 250) {
    EXPECT_NO_THROW(hpl_mxp::make_plan({of_order(n)}, gpu_node(), 1, false)) << n;
  }
}

TEST(HplPlan, DefaultsToFp16OnGpusWithoutBf16) {
  hpl_mxp::Request request{of_order(8192)};
  request.gpus_have_bf16 = false;
  EXPECT_EQ(hpl_mxp::make_plan(request, gpu_node(), 1, false).precision, Precision::fp16);
}

TEST(HplPlan, FillsItsShareWithWholeBlocksAndGrowsWithTheRanks) {
  const Request same_blocks{.nb = 1024};
  const Plan one = make_plan(same_blocks, gpu_node(), 1, false);
  EXPECT_EQ(one.n % one.nb, 0);
  EXPECT_NEAR(one.need.gpu_bytes, 0.9 * 85e9, 1.5e9);
  const Plan many = make_plan(same_blocks, gpu_node(), 10000, false);
  EXPECT_NEAR(static_cast<double>(many.n) / static_cast<double>(one.n), 100, 2);
  EXPECT_LT(many.need.host_bytes, 2e9);
}

TEST(HplPlan, TakesTheWidestBlocksOnAnyGridWhoseSharesAreLargeAndLeaveRoom) {
  EXPECT_EQ(make_plan(of_order(92160), gpu_node(), 1, false).nb, 3072);
  EXPECT_EQ(make_plan(of_order(65536), gpu_node(), 1, false).nb, 2048);
  EXPECT_EQ(make_plan(of_order(49152), gpu_node(), 1, false).nb, 2048);
  EXPECT_EQ(make_plan(of_order(32768), gpu_node(), 1, false).nb, 1024);
  EXPECT_EQ(make_plan(of_order(16384), gpu_node(), 1, false).nb, 512);
  EXPECT_EQ(make_plan(of_order(98304), gpu_node(), 1, false).nb, 1024);
  EXPECT_EQ(make_plan(of_order(1474560), gpu_node(), 256, false).nb, 2048);
  EXPECT_EQ(make_plan(of_order(92160), gpu_node(), 256, false).nb, 1024);
  const Plan usual = make_plan({}, gpu_node(), 10000, false);
  EXPECT_EQ(usual.nb, 2048);
  // The tolerance is one more block of rows and of columns on each rank.
  EXPECT_NEAR(usual.need.gpu_bytes, 0.9 * 85e9, 2 * 8 * 2048 * 92160.0);
}

TEST(HplPlan, WarmsUpAGpuWithThreeWholeBlocksAndTheSameLastOne) {
  const auto warm_up = [](std::int64_t n, std::int64_t nb) {
    Request request = of_order(n);
    request.nb = nb;
    return warm_up_n(make_plan(request, gpu_node(), 1, false), gpu_node());
  };
  EXPECT_EQ(warm_up(32768, 4096), 3 * 4096);
  EXPECT_EQ(warm_up(30001, 4096), 3 * 4096 + 1329);
  EXPECT_EQ(warm_up(30000, 5000), 3 * 5000);
  EXPECT_EQ(warm_up(9000, 4096), 9000);
  EXPECT_EQ(warm_up(30001, 16384), 12288);
}

TEST(HplPlan, WarmsUpAtFullSizeOnlyIfTheSolveIsShort) {
  const auto warm_up = [](std::int64_t n, bool has_fast_fp64) {
    Placement placement = gpu_node();
    placement.gpus.push_back({.has_fast_fp64 = has_fast_fp64});
    return warm_up_n(make_plan(of_order(n), placement, 1, false), placement);
  };
  EXPECT_EQ(warm_up(23000, true), 23000);
  EXPECT_LT(warm_up(23000, false), 10000);
  EXPECT_LT(warm_up(65536, true), 10000);
}

TEST(HplPlan, ShrinksAShareThatIsNotFreeAndSaysSo) {
  const Plan plan = make_plan({}, gpu_node(10e9), 1, false);
  EXPECT_LT(plan.need.gpu_bytes, 10e9);
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("to fit the free memory")));
}

TEST(HplPlan, RefusesASizeThatDoesNotFitWithOneThatDoes) {
  EXPECT_THAT([] { make_plan(of_order(110000), gpu_node(), 1, false); },
              ThrowsMessage<EnvironmentError>(HasSubstr("--n 100352 fits")));
  EXPECT_EQ(make_plan(of_order(100352), gpu_node(), 1, false).n, 100352);
}

}  // namespace
}  // namespace assay::hpl
