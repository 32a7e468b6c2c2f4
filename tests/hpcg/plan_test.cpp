#include "benchmarks/hpcg/plan.hpp"

#include <gmock/gmock.h>

#include "benchmarks/hpcg/cost.hpp"
#include "benchmarks/hpcg/results.hpp"
#include "benchmarks/hpcg/sizing.hpp"
#include "benchmarks/hpcg/summary.hpp"
#include "benchmarks/hpcg/tuned/tuned_kernels.hpp"

namespace assay::hpcg {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Placement host(double total_bytes, double free_bytes, int ranks = 1) {
  Placement placement;
  placement.host_memory = {1e12, total_bytes / ranks, free_bytes / ranks, 0, "the limit", ranks};
  return placement;
}

Placement h100() {
  Placement placement = host(128e9, 120e9);
  placement.backend = &default_gpu_backend();
  placement.gpu_memory = {85e9, 85e9, 84e9, 0, "the GPU", 1};
  return placement;
}

TEST(Plan, DefaultsToAQuarterOfTheLimitNotOfTheHost) {
  const Plan plan = make_plan({}, host(4e9, 4e9), 1, false);
  EXPECT_GE(model_memory_bytes(plan, 1), 1e9);
  EXPECT_LT(model_memory_bytes({next_smaller(plan.local), plan.grid}, 1), 1e9);
}

TEST(Plan, TheDefaultAvoidsTheHumpOnAnyGrid) {
  Placement h200 = h100();
  h200.gpu_memory = {150.7e9, 150.7e9, 150e9, 0, "the GPU", 1};
  const auto local = [](const Placement& placement, int ranks, const Request& request = {}) {
    return make_plan(request, placement, ranks, false).local;
  };
  // The smallest official size on an H200 is 376^3, whose global domain is clear on 2x2x2 ranks.
  for (const int ranks : {1, 2, 4}) EXPECT_EQ(local(h200, ranks), (Triple{400, 400, 400}));
  EXPECT_EQ(local(h200, 8), (Triple{376, 376, 376}));
  EXPECT_EQ(local(h200, 8, {.grid = Triple{4, 2, 1}}), (Triple{400, 400, 400}));
  // The smallest official sizes are 368x360x360, and 96^3 on 4x4x4 ranks.
  EXPECT_EQ(local(host(136e9, 130e9), 1), (Triple{400, 400, 400}));
  EXPECT_EQ(local(host(160e9, 150e9, 64), 64), (Triple{104, 104, 104}));
  // A size that the user chose stays, and so does a default with no room to grow.
  EXPECT_EQ(local(h200, 1, {.local = Triple{376, 376, 376}}), (Triple{376, 376, 376}));
  const Plan tight = make_plan({}, host(136e9, 45e9), 1, false);
  EXPECT_EQ(tight.local, (Triple{368, 360, 360}));
  EXPECT_THAT(tight.warnings, IsEmpty());
}

TEST(HumpOrderings, AreUsedOnlyWhereTheyAreKnownToWin) {
  const auto suit = [](const Partition& partition, int period = 48) {
    return suits_hump_orderings(partition, {Storage{plane_ordering(period)}});
  };
  for (const int side : {360, 368, 376, 384}) EXPECT_TRUE(suit({{side, side, side}, {1, 1, 1}}));
  for (const int side : {312, 352, 392}) EXPECT_FALSE(suit({{side, side, side}, {1, 1, 1}}));
  EXPECT_TRUE(suit({{376, 376, 376}, {2, 2, 1}}));
  EXPECT_FALSE(suit({{376, 376, 376}, {2, 2, 2}}));
  EXPECT_FALSE(suit({{360, 360, 352}, {1, 1, 1}}));
  EXPECT_FALSE(suit({{96, 96, 96}, {4, 4, 4}}, 96));
  EXPECT_FALSE(suit({{376, 376, 376}, {1, 1, 1}}, 24));
  EXPECT_FALSE(suit({{376, 376, 376}, {1, 1, 2}, {376, 16}}));
}

TEST(Penalty, IsNamedAboveFourPerCent) {
  EXPECT_EQ(penalty_lines(52, 376), "");
  EXPECT_THAT(penalty_lines(58, 384), AllOf(HasSubstr("13.8%"), HasSubstr("shortest side")));
  EXPECT_THAT(penalty_lines(53, 512), AllOf(HasSubstr("5.7%"), testing::Not(HasSubstr("side"))));
}

TEST(Estimate, CountsWholeSetsAndFollowsTheBandwidth) {
  const Json plan = {
      {"parameters",
       {{"backend", "cuda"}, {"smoother", "symgs"}, {"kernels", "tuned"}, {"shortcuts", "vendor"}}},
      {"problem", {{"local", {312, 312, 312}}}}};
  const CostModel cost = cost_model(plan, 1);
  const RankResources gpu{.on_gpu = true};
  // On an H100 with version 0.1.0, the reference solve takes 4.9 s, and a set 0.81 s.
  const double set_s = cost.timed_step_bytes / gpu.bytes_per_s();
  EXPECT_NEAR(set_s, 0.81, 0.1);
  EXPECT_GT(extra_time_s(cost, gpu, 60), 4.9 + 0.81);
  EXPECT_LT(extra_time_s(cost, gpu, 60), 2 * (4.9 + 0.81));
  EXPECT_NEAR(extra_time_s(cost, gpu, 0) - extra_time_s(cost, gpu, 60), set_s / 2, 1e-9);
  EXPECT_GT(extra_time_s(cost, {.on_gpu = true, .measured_bytes_per_s = 30e9}, 0), 200 * set_s);
}

TEST(Plan, DividesAnAmountAmongTheRanksOfANode) {
  for (const char* amount : {"8GB", "50%"}) {
    const Plan plan = make_plan({.memory = MemoryAmount(amount)}, host(16e9, 15e9, 4), 4, false);
    EXPECT_LE(plan.need.host_bytes, 2e9);
    EXPECT_GT(plan.need.host_bytes, 1.85e9);
  }
}

TEST(Plan, ShrinksAShareToTheFreeMemoryAndSaysSo) {
  const Plan plan = make_plan({.memory = MemoryAmount("100%")}, host(16e9, 9e9), 1, false);
  EXPECT_LE(plan.need.host_bytes, 9e9);
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("to fit the free memory")));
  EXPECT_THROW(make_plan({.memory = MemoryAmount("12GB")}, host(16e9, 9e9), 1, false),
               EnvironmentError);
}

TEST(Plan, FitsOver2To31NonzerosOnAnH100ExceptForTheLibrary) {
  Request request{.local = Triple{440, 440, 424}};
  EXPECT_THAT(make_plan(request, h100(), 1, false).warnings, IsEmpty());
  request.settings = {.smoother = {Smoother::Kind::jacobi}, .kernels = KernelChoice::library};
  EXPECT_THAT([&] { make_plan(request, h100(), 1, false); },
              ThrowsMessage<InputError>(HasSubstr("2^31")));
}

TEST(Plan, NamesTheMemoryThatIsShort) {
  EXPECT_THAT([] { make_plan({.local = Triple{512, 512, 512}}, h100(), 1, false); },
              ThrowsMessage<EnvironmentError>(
                  AllOf(HasSubstr("the GPU leaves 84 GB"), HasSubstr("--nx 4"))));
}

TEST(Plan, RefusesRowsBeyond32BitsWhateverTheMemory) {
  EXPECT_THROW(make_plan({.local = Triple{1296, 1296, 1296}}, host(1e14, 1e14), 1, false),
               InputError);
}

TEST(Eligibility, NeedsEveryRule) {
  Plan plan = make_plan({}, h100(), 1, false);
  EXPECT_THAT(unofficial_reasons(plan, true, 1800, 85e9), IsEmpty());
  EXPECT_THAT(unofficial_reasons(plan, false, 1800, 85e9), ElementsAre(HasSubstr("check")));
  EXPECT_THAT(unofficial_reasons(plan, true, 1799, 85e9), ElementsAre(HasSubstr("1800")));
  EXPECT_THAT(unofficial_reasons(plan, true, 1800, 95e9), ElementsAre(HasSubstr("25%")));
  plan.grid = {8, 8, 1};
  EXPECT_THAT(unofficial_reasons(plan, true, 1800, 85e9), IsEmpty());
  plan.grid = {16, 16, 1};
  plan.smoother.kind = Smoother::Kind::jacobi;
  EXPECT_THAT(unofficial_reasons(plan, true, 1800, 85e9),
              ElementsAre(HasSubstr("0.125"), HasSubstr("Jacobi")));
}

}  // namespace
}  // namespace assay::hpcg
