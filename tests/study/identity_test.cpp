#include "study/plan/identity.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "study/plan/conditions.hpp"
#include "study/scratch_study.hpp"

namespace assay::study {
namespace {

/// Stands in for a dry run, in which `rounds` has the default 10.
Json fake_plan(const PointSpec& point, const Site& /*site*/) {
  return {{"parameters",
           {{"n", std::stoi(point.flag("n"))},
            {"rounds", std::stoi(point.flag("rounds", "10"))},
            {"threads", 1}}}};
}

/// Draws random versions of one study, and knows which of their points are the same work.
class RandomStudy {
 public:
  explicit RandomStudy(unsigned seed) : random_(seed) {}

  Study next(const ScratchStudy& scratch) {
    site_ = {.bind = pick(2) == 0, .batch = {.account = unique_token()}};
    script_ = std::to_string(pick(2));
    Json experiments = Json::array();
    for (int count = 1 + pick(6); count > 0; --count) {
      const std::array rounds = {Json(), Json(10), Json("10"), Json(20)};
      experiments.push_back({{"benchmark", "stream"},
                             {"program", pick(2) == 0 ? "assay" : "mine"},
                             {"trials", 1 + pick(3)},
                             {"environment", {{"PASSWORD", std::to_string(pick(2))}}},
                             {"parameters", {{"n", 1 + pick(2)}, {"rounds", rounds.at(pick(4))}}}});
    }
    const Json program = {{"command", {"mine", "{n}", "{rounds}"}}};
    Study study = scratch.read(experiments, site_, {{"programs", {{"mine", program}}}});
    for (Point& point : study.points) {
      point.identity.settings = resolved_settings(point, fake_plan(point, site_), site_);
      point.identity.conditions = site_conditions(site_, point);
      if (point.is_external()) point.identity.program_files = {{"mine", script_}};
    }
    return study;
  }

  /// All that can change the score of a point of the latest version.
  std::string work_of(const Point& point) const {
    return Json{site_.bind, point.is_external() ? script_ : "assay", point.flag("n"),
                point.flag("rounds", "10"), point.environment}
        .dump();
  }

 private:
  int pick(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  std::mt19937 random_;
  Site site_;
  std::string script_;
};

TEST(StudyIdentity, APointKeepsItsIdThroughAnyEditsAndNoOtherWorkGetsIt) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const ScratchStudy scratch;
    RandomStudy versions(seed);
    std::map<std::string, std::string> id_of_work;
    std::map<std::string, std::string> work_of_id;
    for (int edit = 0; edit < 15; ++edit) {
      Study study = versions.next(scratch);
      assign_identities(study, scratch.folder, fake_plan, [](const std::string& /*warning*/) {});
      for (const Point& point : study.points) {
        const std::string work = versions.work_of(point);
        const std::string& id = point.identity.id;
        ASSERT_EQ(id_of_work.try_emplace(work, id).first->second, id) << work;
        ASSERT_EQ(work_of_id.try_emplace(id, work).first->second, work);
        ASSERT_TRUE(point.identity.name.ends_with(id));
      }
      // The folder forgets no point, and has none twice.
      ASSERT_EQ(study.points.size() + study.former_points.size(), id_of_work.size());
      write_manifest(scratch.folder.manifest(), {study});
    }
  }
}

TEST(StudyIdentity, AnIdDependsOnEveryPublicPartOfASpecAndOnNoPrivateOne) {
  const PointSpec base{.experiment = "e",
                       .benchmark = "stream",
                       .environment = {{"OMP_PLACES", "cores"}, {"TOKEN", "a"}},
                       .program = {.name = "mine", .command = {"mine", "4", "word"}}};
  const auto changed = [&](const auto& change) {
    PointSpec spec = base;
    change(spec);
    EXPECT_NE(identity_of(spec).spec_hash, identity_of(base).spec_hash);
    return identity_of(spec).id != identity_of(base).id;
  };
  EXPECT_TRUE(changed([](PointSpec& spec) { spec.ranks = 2; }));
  EXPECT_TRUE(changed([](PointSpec& spec) { spec.tags["room"] = "a"; }));
  EXPECT_TRUE(changed([](PointSpec& spec) { spec.environment["OMP_PLACES"] = "threads"; }));
  EXPECT_TRUE(changed([](PointSpec& spec) { spec.program.command[1] = "8"; }));
  EXPECT_FALSE(changed([](PointSpec& spec) { spec.environment["TOKEN"] = "b"; }));
  EXPECT_FALSE(changed([](PointSpec& spec) { spec.program.command[2] = "other"; }));
}

}  // namespace
}  // namespace assay::study
