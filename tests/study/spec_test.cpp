#include <gmock/gmock.h>

#include "record/upgrades.hpp"
#include "study/run/launch.hpp"
#include "study/scratch_study.hpp"
#include "study/spec/axes.hpp"

namespace assay::study {
namespace {

using testing::ElementsAre;

TEST(StudyAxes, MultiplyUnlessTheyAreInStep) {
  const Json values = Json::parse(R"({"a": [1, 2], "b": [3, 4], "c": [5, 6], "d": 7})");
  EXPECT_EQ(combinations(values, Json::array()).size(), 8);
  EXPECT_EQ(Json(combinations(values, Json::parse(R"([["a", "c"]])"))), Json::parse(R"([
      {"a": 1, "b": 3, "c": 5, "d": 7}, {"a": 1, "b": 4, "c": 5, "d": 7},
      {"a": 2, "b": 3, "c": 6, "d": 7}, {"a": 2, "b": 4, "c": 6, "d": 7}])"));
  EXPECT_THROW(combinations(values, Json::parse(R"([["a", "d"]])")), InputError);
}

TEST(StudyExpansion, DividesTheSizeAsTheScalingSays) {
  const auto sizes = [](const char* scaling) {
    const Json experiment = {{"benchmark", "stream"},
                             {"scaling", scaling},
                             {"size", 1200},
                             {"nodes", 2},
                             {"ranks", {2, 6}}};
    Words found;
    for (const Point& point : ScratchStudy().read(Json::array({experiment})).points) {
      found.push_back(point.flag("n"));
    }
    return found;
  };
  EXPECT_THAT(sizes("weak"), ElementsAre("1200", "1200"));
  EXPECT_THAT(sizes("strong"), ElementsAre("600", "200"));
  EXPECT_THAT(sizes("matched"), ElementsAre("1200", "400"));
}

TEST(StudyExpansion, PairsAnOddHostWithItsNeighbour) {
  const Json experiment = {{"benchmark", "stream"}, {"on", "each_pair"}};
  const Study study = ScratchStudy().read(Json::array({experiment}), {.hosts = {"n1", "n2", "n3"}});
  ASSERT_EQ(study.points.size(), 2);
  EXPECT_EQ(study.points[0].host, "n[1-2]");
  EXPECT_EQ(study.points[1].host, "n[2-3]");
  EXPECT_EQ(study.points[1].nodes, 2);
}

TEST(StudyExpansion, InterleavesTheTrialsOfAllPoints) {
  const Json experiments = Json::parse(R"([
      {"benchmark": "stream", "trials": 3, "parameters": {"n": 1}},
      {"benchmark": "stream", "trials": 2, "parameters": {"n": [2, 2.0, "2"]}}])");
  const Study study = ScratchStudy().read(experiments);
  Words order;
  for (const Trial& run : interleave(study.points)) {
    order.push_back(run.point->flag("n") + "/" + std::to_string(run.trial));
  }
  EXPECT_THAT(order, ElementsAre("1/1", "2/1", "1/2", "2/2", "1/3"));
}

TEST(StudyLaunch, AsksSlurmForGpusOnlyWhereThePointUsesThem) {
  const Site site{.scheduler = "sbatch",
                  .gpus_per_node = 4,
                  .batch = {.partition = "cpu", .gpu_partition = "gpu", .gpu_type = "h100"}};
  PointSpec point{.benchmark = "hpcg", .nodes = 2, .ranks = 4};
  EXPECT_THAT(allocation(site, point),
              ElementsAre("--nodes=2", "--ntasks=4", "--ntasks-per-node=2", "--partition=gpu",
                          "--gres=gpu:h100:2", "--exclusive", "--mem=0"));
  point.flags = {{"backend", "cpu"}, {"threads", "8"}};
  EXPECT_THAT(allocation(site, point),
              ElementsAre("--nodes=2", "--ntasks=4", "--ntasks-per-node=2", "--cpus-per-task=8",
                          "--partition=cpu", "--exclusive", "--mem=0"));
}

TEST(StudyLaunch, QuotesEveryWordThatBashWouldInterpret) {
  EXPECT_EQ(shell_line({"a-1.x", "", "$(b) c", "it's"}), R"(a-1.x '' '$(b) c' 'it'\''s')");
}

TEST(StudyLaunch, ReadsAllOfSlurmsTimeFormats) {
  for (const auto& [text, seconds] : {std::pair{"90", 5400},
                                      {"1:30", 90},
                                      {"1:00:05", 3605},
                                      {"1-2", 93600},
                                      {"1-0:01", 86460},
                                      {"1-0:0:7", 86407}}) {
    EXPECT_EQ(BatchOptions{.time = text}.time_s(), seconds) << text;
  }
}

TEST(StudyUpgrades, StrictInAStudyFileBecomesShortcuts) {
  const Json experiments = Json::parse(R"([
      {"benchmark": "hpcg", "name": "inherits"},
      {"benchmark": "hpcg", "name": "undoes", "parameters": {"strict": false}},
      {"benchmark": "hpcg", "name": "axis", "parameters": {"strict": [false, true], "nx": [16, 32]},
       "in_step": [["strict", "nx"]]}])");
  const Study study = ScratchStudy().read(experiments, {}, {{"parameters", {{"strict", true}}}});
  Words shortcuts;
  for (const Point& point : study.points) shortcuts.push_back(point.flag("shortcuts", "default"));
  EXPECT_THAT(shortcuts, ElementsAre("none", "default", "default", "none"));
}

TEST(StudyUpgrades, AStoredPointKeepsItsIdAndWhatItsFlagsMeant) {
  const auto upgraded = [](const char* keys) {
    nlohmann::json point = nlohmann::json::parse(R"({
        "benchmark": "hpcg", "experiment": "e", "scaling": "", "host": "", "nodes": 1, "ranks": 1,
        "grid": [1, 1, 1], "flags": {}, "tags": {}, "id": "abc", "name": "e_abc", "trials": 2,
        "warmup": 0, "retries": 0, "timeout_s": 9, "plan": null, "estimate_s": 3, "node_bytes": 4,
        "gpu_bytes": 0})");
    point.update(nlohmann::json::parse(keys));
    nlohmann::json manifest = {
        {"version", 1}, {"study", {{"points", {point}}, {"site", nlohmann::json::object()}}}};
    upgrade_manifest(manifest);
    return manifest["study"]["points"][0].get<Point>();
  };
  const Point first = upgraded("{}");
  EXPECT_EQ(first.identity.name, "e_abc");
  EXPECT_EQ(first.identity.spec_hash, "abc");
  EXPECT_EQ(first.estimate.time_s, 3);
  EXPECT_EQ(first.flag("shortcuts"), "all");
  EXPECT_EQ(upgraded(R"({"flags": {"smoother": "jacobi"}})").flag("shortcuts"), "");
  EXPECT_EQ(upgraded(R"({"settings": {}})").flag("shortcuts"), "");
  const Point strict =
      upgraded(R"({"flags": {"strict": ""}, "settings": {"strict": true, "shortcuts": "none"}})");
  EXPECT_THAT(strict.arguments(), ElementsAre("hpcg", "--shortcuts=none"));
  EXPECT_EQ(strict.identity.settings.dump(), R"({"shortcuts":"none"})");
}

}  // namespace
}  // namespace assay::study
