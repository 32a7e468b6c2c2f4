#include <gmock/gmock.h>

#include "benchmarks/burn/results.hpp"
#include "benchmarks/burn/run_burn.hpp"
#include "benchmarks/burn/summary.hpp"
#include "benchmarks/burn/verdicts.hpp"
#include "record/keys.hpp"
#include "support.hpp"

// These tests simulate a node's GPUs with fake sensors, and with shell scripts that follow the
// workers' protocol.

namespace assay::burn {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string say(const Progress& progress) {
  return "echo '" + nlohmann::json(progress).dump() + "'; ";
}
std::string started() {
  return "echo a library talks; " + say({.stage = Stage::ready}) + "read go; " +
         say({.stage = Stage::burning, .time_s = 1, .gemms = 10});
}
std::string ends(Progress progress) {
  progress.stage = Stage::done;
  progress.time_s = 2;
  return started() + say(progress);
}
std::string healthy() { return ends({.gemms = 100}); }

struct FakeSensor final : Sensor {
  std::string uuid;
  std::vector<std::string> throttles;
  Counters gains{0, 0, 0};
  bool has_counted = false;

  SensorInfo info() const override { return {"gpu", uuid, 700, {}}; }
  Reading read() override { return {{690, 83, 1400, 2600, unknown}, throttles}; }
  Counters count() override { return std::exchange(has_counted, true) ? gains : Counters{0, 0, 0}; }
};

std::unique_ptr<Sensor> sensor(int gpu, std::vector<std::string> throttles, Counters gains) {
  auto fake = std::make_unique<FakeSensor>();
  fake->uuid = "GPU-" + std::to_string(gpu);
  fake->throttles = std::move(throttles);
  fake->gains = gains;
  return fake;
}

Json burn(const std::vector<std::string>& scripts, Sensors sensors = {},
          const std::vector<std::string>& models = {}, const Communicator& ranks = {},
          double hang_after_s = 1) {
  Plan plan{{.time_s = 2, .hang_after_s = hang_after_s}, 1000};
  Placement placement;
  placement.backend = &default_gpu_backend();
  for (int i = 0; i < std::ssize(scripts); ++i) {
    placement.gpus.push_back({.index = i, .uuid = "GPU-" + std::to_string(i)});
    plan.targets.push_back(
        {models.empty() ? "H100" : models[i], placement.gpus.back(), {.gpu = i, .n = plan.n}});
  }
  Console console(nullptr);
  Telemetry telemetry(ranks, placement, std::move(sensors));
  Json record = Json::object();
  run_burn(
      plan, "node7",
      [&](const WorkerConfig& config) {
        return std::vector<std::string>{"/bin/sh", "-c", scripts[config.gpu]};
      },
      ranks, console, telemetry, [&](const Json& part) { record.update(part, true); });
  return record;
}

std::vector<std::string> column(const Json& list, const char* key) {
  std::vector<std::string> values;
  for (const Json& item : list) values.push_back(item[key]);
  return values;
}

TEST(BurnVerdicts, HealthyGpusPassWithTheSumOfTheirRates) {
  const Json record = burn({healthy(), healthy()});
  EXPECT_EQ(keys::status.of(record), RunStatus::passed);
  EXPECT_EQ(keys::score.of(record), 200);
  EXPECT_THAT(record["devices"][1]["samples"]["gflop_per_s"], ElementsAre(20, 180));
  EXPECT_THAT(record["findings"], IsEmpty());
  EXPECT_EQ(keys::check_status.of(record["validation"]["checks"]["ecc"]),
            Check::Status::not_applicable);
}

TEST(BurnOnRanks, StartsEveryWorkerOfANodeFromTheSameInstant) {
  // Each worker ends with the line that started it as its message.
  const std::string echoes =
      say({.stage = Stage::ready}) + "read go; " +
      say({.stage = Stage::done, .message = "'$go'", .time_s = 2, .gemms = 1});
  const double before_s = test::world().min(node_clock_s());
  const Json record = burn({echoes, echoes}, {}, {}, test::world(), 600);
  if (!test::world().is_root()) return;
  const std::vector<std::string> starts = column(record["devices"], "message");
  ASSERT_EQ(starts.size(), 2 * test::world().size());
  EXPECT_THAT(starts, testing::Each(starts.front()));
  EXPECT_THAT(std::stod(starts.front()), AllOf(testing::Ge(before_s), testing::Le(node_clock_s())));
}

TEST(BurnVerdicts, EachBadGpuIsNamedWhileTheOthersGoOn) {
  const Json record = burn({started() + "exec sleep 600", started() + "kill -9 $$", "exit 0",
                            ends({.gemms = 100, .wrong_gemms = 1}), ends({.gemms = 0}),
                            ends({.gemms = 50, .skipped_gemms = 50}), healthy()});
  EXPECT_THAT(column(record["devices"], "verdict"),
              ElementsAre("hung", "died", "died", "wrong", "no_work", "no_work", "ok"));
  EXPECT_EQ(keys::status.of(record), RunStatus::failed);
  EXPECT_FALSE(keys::score.is_in(record));
  EXPECT_THAT(summary_text(record), AllOf(HasSubstr("HUNG      GPU 0 (GPU-0) on node7"),
                                          HasSubstr("signal 9"), HasSubstr("OK        GPU 6")));
}

TEST(BurnVerdicts, EachKindOfFailureFailsTheRunByItself) {
  for (const std::string& script :
       {std::string("exec sleep 600"), std::string("exit 1"), ends({.gemms = 0}),
        ends({.gemms = 9, .wrong_gemms = 1}), ends({.gemms = 9, .wrong_elements = 1}),
        ends({.gemms = 9, .changed_blocks = 1})}) {
    EXPECT_EQ(keys::status.of(burn({healthy(), script})), RunStatus::failed) << script;
  }
}

TEST(BurnVerdicts, AGpuThatCannotStartIsNeitherWrongNorAPass) {
  const Json record = burn({healthy(), say({.stage = Stage::unusable, .message = "it is busy"})});
  EXPECT_EQ(keys::status.of(record), RunStatus::error);
  EXPECT_EQ(keys::message.of(record), "GPU 1 (GPU-1) on node7 could not be tested: it is busy");
  EXPECT_THAT(column(record["devices"], "verdict"), ElementsAre("ok", "unusable"));
}

TEST(BurnVerdicts, SlowIsAFindingAmongGpusOfOneModel) {
  const Json record =
      burn({healthy(), ends({.gemms = 95}), ends({.gemms = 70}), ends({.gemms = 30})}, {},
           {"H100", "H100", "H100", "A100"});
  EXPECT_EQ(keys::status.of(record), RunStatus::passed);
  EXPECT_THAT(column(record["findings"], "message"),
              ElementsAre("GPU 2 (GPU-2) on node7 ran at 73% of the typical rate of its model"));
  EXPECT_THAT(column(burn({ends({.gemms = 70}), healthy()})["findings"], "uuid"),
              ElementsAre("GPU-0"));
}

TEST(BurnVerdicts, ThrottlingAndEccAreMatchedByUuid) {
  Sensors sensors;
  sensors.push_back(sensor(2, {"sw_power_cap", "hw_thermal_slowdown"}, {0, 0, 0}));
  sensors.push_back(sensor(0, {"sw_power_cap"}, {0, 0, 0}));
  sensors.push_back(sensor(1, {}, {0, 3, 0}));
  Json record = burn({healthy(), healthy(), healthy()}, std::move(sensors));
  EXPECT_EQ(keys::status.of(record), RunStatus::passed);
  EXPECT_THAT(column(record["findings"], "kind"), ElementsAre("ecc_corrected", "throttled"));
  EXPECT_THAT(column(record["findings"], "uuid"), ElementsAre("GPU-1", "GPU-2"));
  EXPECT_THAT(progress_text(record), HasSubstr("errors 0/0/0, -/-/- C"));
  // The sensors name the real host, and count only for the GPUs of that host.
  for (Json& sensor : record["telemetry"]["devices"]) sensor["host"] = "node7";
  EXPECT_THAT(progress_text(record), HasSubstr("errors 0/0/0, 83/83/83 C"));
}

TEST(BurnVerdicts, TenThousandGpusGiveASmallRecordThatNamesTheBadOnes) {
  Sensors sensors;
  sensors.push_back(sensor(0, {}, {0, 0, 0}));
  const Json small = burn({healthy()}, std::move(sensors));
  BoundedGather all;
  for (int first = 0; first < 10000; first += 500) {
    Json devices(500, small["devices"][0]);
    for (int i = 0; i < 500; ++i) devices[i]["uuid"] = "GPU-" + std::to_string(first + i);
    if (first == 7000) devices[7]["gflop_per_s"] = 80;
    if (first == 9500) devices[499].update({{"verdict", "hung"}, {"gflop_per_s", 120}});
    all.append(list_devices(devices, Json::array()));
  }
  Json record = judged_json(all, small["telemetry"]);
  record.update(final_json(record, 1000, 1), true);
  EXPECT_EQ(keys::status.of(record), RunStatus::failed);
  EXPECT_EQ(record["kernels"]["gemm"]["gflop_per_s"], 1e6);
  EXPECT_THAT(summary_text(record),
              AllOf(HasSubstr("HUNG      GPU 0 (GPU-9999)"), HasSubstr("9999 of 10000 devices"),
                    HasSubstr("(GPU-7007) on node7 ran at 80%")));
  EXPECT_EQ(record["devices"].size() + record["unlisted_devices"].size(), 10000);
  EXPECT_LT(serialize(record["unlisted_devices"]).size(), 150 * 10000);
  EXPECT_LT(serialize(without_keys(record, {"unlisted_devices"})).size(), 1e6);
}

TEST(BurnVerdicts, AnUncorrectedEccErrorFails) {
  Sensors sensors;
  sensors.push_back(sensor(1, {}, {0, 0, 1}));
  const Json record = burn({healthy(), healthy()}, std::move(sensors));
  EXPECT_EQ(keys::status.of(record), RunStatus::failed);
  EXPECT_THAT(column(record["devices"], "verdict"), ElementsAre("ok", "wrong"));
}

}  // namespace
}  // namespace assay::burn
