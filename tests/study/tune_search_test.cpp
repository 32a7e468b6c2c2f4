#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "base/errors.hpp"
#include "platform/backend/backend.hpp"
#include "study/made_up_machine.hpp"
#include "study/tune/search.hpp"

namespace assay::tune {
namespace {

using testing::ElementsAre;
using Ending = Outcome::Kind;

/// A factor that is 1 at `best`, and has lost about `loss` at half and at twice that value.
double hill(double value, double best, double loss) {
  return std::exp(-loss * std::pow(std::log2(value / best), 2));
}

/// The best is 8 ranks on 2x4 with NB 512, and the default of one rank with NB 192 is 17% slower.
double rolling_hills(const MadeUpRun& run) {
  return 1000 * hill(run.nb, 512, 0.03) * hill(run.ranks, 8, 0.012) *
         hill(1.0 * run.grid[1] / run.grid[0], 2, 0.02) * (run.rank_order == "row" ? 1 : 0.97);
}

double flat_plain(const MadeUpRun& /*run*/) { return 1000; }

Task fixed_size_task() { return {benchmark_named("hpl"), {{"n", "16000"}}}; }

std::vector<Run> runs_of(const MadeUpMachine& machine, const std::string& experiment) {
  std::vector<Run> runs = machine.runs;
  std::erase_if(runs, [&](const Run& run) { return run.experiment != experiment; });
  return runs;
}

struct FullSweep {
  double best = 0;
  double time_s = 0;
};

/// Three trials of each block size from 64 to 1024 on each grid of 1 to 16 ranks.
FullSweep sweep_all(const MadeUpMachine& machine) {
  FullSweep sweep;
  for (const int nb : {64, 96, 128, 192, 256, 384, 512, 768, 1024}) {
    for (int ranks = 1; ranks <= 16; ranks *= 2) {
      for (int rows = 1; rows <= ranks; rows *= 2) {
        const MadeUpRun run = machine.resolve(
            {ranks, {{"nb", std::to_string(nb)}, {"grid", sides_text({rows, ranks / rows})}}});
        sweep.best = std::max(sweep.best, machine.rate(run));
        sweep.time_s += 3 * machine.cost_s(run);
      }
    }
  }
  return sweep;
}

TEST(TuneSearch, ComesWithinTwoPercentOfAFullSweepInAFifthOfItsTime) {
  const Task task = fixed_size_task();
  for (const auto& [noise, min_successes] : {std::pair{0.0, 40}, {0.01, 39}, {0.03, 30}}) {
    int successes = 0;
    for (int seed = 0; seed < 40; ++seed) {
      MadeUpMachine machine(task);
      machine.rate = rolling_hills;
      machine.noise = noise;
      machine.seed = seed;
      const FullSweep sweep = sweep_all(machine);
      machine.budget_s = sweep.time_s / 5;
      const Result result = search(task, machine);
      EXPECT_EQ(result.verdict, Verdict::improved);
      successes += rolling_hills(machine.resolve(result.recommended)) >= 0.98 * sweep.best ? 1 : 0;
    }
    EXPECT_GE(successes, min_successes) << "with a noise of " << noise;
  }
}

// The luckiest of some thirty equal candidates leads the search by about two deviations. A
// one-sided error of 2.5% gives 5 false winners in 200, and over 12 with a chance below 0.2%.
TEST(TuneSearch, SeldomTakesLuckForAWin) {
  const Task task = fixed_size_task();
  int false_winners = 0;
  for (int seed = 0; seed < 200; ++seed) {
    MadeUpMachine machine(task);
    machine.rate = flat_plain;
    machine.noise = 0.03;
    machine.seed = seed;
    machine.budget_s = 150;
    const Result result = search(task, machine);
    false_winners += result.winner > 0 ? 1 : 0;
    EXPECT_EQ(result.verdict, result.winner > 0 ? Verdict::improved : Verdict::default_stays);
  }
  EXPECT_LE(false_winners, 12);
}

TEST(TuneSearch, KeepsADefaultThatIsTheBest) {
  const Task task = fixed_size_task();
  MadeUpMachine machine(task);
  machine.rate = [](const MadeUpRun& r) {
    return 1000 * hill(r.nb, 192, 0.1) * hill(r.ranks, 1, 0.05);
  };
  machine.noise = 0.005;
  const Result result = search(task, machine);
  EXPECT_EQ(result.verdict, Verdict::default_stays);
  EXPECT_EQ(result.recommended.title(), "1 rank, grid 1x1, nb 192, threads 16");
  // Both rivals are seen to lose at the first look.
  EXPECT_EQ(runs_of(machine, "confirmation").size(), 9);
}

TEST(TuneSearch, ConfirmsInTurnsWithFreshTrials) {
  const Task task = fixed_size_task();
  MadeUpMachine machine(task);
  machine.rate = rolling_hills;
  machine.noise = 0.01;
  const Result result = search(task, machine);
  const std::vector<tune::Run> runs = runs_of(machine, "confirmation");
  ASSERT_EQ(result.finalists.size(), 3);
  std::set<std::string> starters;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    EXPECT_EQ(runs[i].trial, i / 3 + 1);
    if (i % 3 == 0) starters.insert(runs[i].candidate.title());
  }
  EXPECT_EQ(starters.size(), 3);
  for (const Finalist& finalist : result.finalists)
    EXPECT_EQ(3 * finalist.scores.size(), runs.size());
}

TEST(TuneSearch, NeverLetsAFailedOrIneligibleRunWin) {
  const Task task = fixed_size_task();
  const std::vector<std::function<void(Outcome&)>> faults = {
      [](Outcome& outcome) { outcome.kind = Ending::wrong_answer; },
      [](Outcome& outcome) { outcome.kind = Ending::error; },
      [](Outcome& outcome) {
        keys::ineligibility_reasons.append(outcome.record, "it is too flat");
      }};
  for (std::size_t fault = 0; fault < faults.size(); ++fault) {
    // The fastest candidates fail at once, or only after they have led for a long time.
    for (const auto& [experiment, trial] : {std::pair{"search", 1}, {"confirmation", 3}}) {
      MadeUpMachine machine(task);
      machine.rate = [](const MadeUpRun& r) {
        return r.nb == 256 ? 2000 : r.nb == 128 ? 1100 : 1000;
      };
      machine.noise = 0.005;
      machine.budget_s = 3000;
      machine.spoil = [&](const tune::Run& run, const MadeUpRun& settings, Outcome& outcome) {
        if (settings.nb == 256 && run.experiment == experiment && run.trial == trial)
          faults[fault](outcome);
      };
      const Result result = search(task, machine);
      EXPECT_EQ(result.recommended.flags.at("nb"), "128") << fault << " in " << experiment;
      ASSERT_FALSE(result.rejections.empty());
      EXPECT_EQ(result.rejections[0].is_wrong_answer, fault == 0);
    }
  }
}

TEST(TuneSearch, ExcusesWhatMakesTheDefaultIneligibleToo) {
  const Task task = fixed_size_task();
  MadeUpMachine machine(task);
  machine.rate = rolling_hills;
  machine.spoil = [](const tune::Run& /*run*/, const MadeUpRun& settings, Outcome& outcome) {
    keys::ineligibility_reasons.append(outcome.record,
                                       "it took " + std::to_string(settings.nb) + " s");
  };
  EXPECT_EQ(search(task, machine).verdict, Verdict::improved);
}

TEST(TuneSearch, EndsIfTheDefaultDoesNotPass) {
  const Task task = fixed_size_task();
  for (const auto& [experiment, kind, status] :
       {std::tuple{"search", Ending::wrong_answer, ExitStatus::failed},
        {"confirmation", Ending::wrong_answer, ExitStatus::failed},
        {"search", Ending::error, ExitStatus::environment},
        {"search", Ending::missing, ExitStatus::bad_input}}) {
    MadeUpMachine machine(task);
    machine.rate = rolling_hills;
    machine.spoil = [&](const tune::Run& run, const MadeUpRun& settings, Outcome& outcome) {
      if (run.experiment == experiment && settings.ranks == 1) outcome.kind = kind;
    };
    try {
      search(task, machine);
      ADD_FAILURE() << experiment;
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), status);
    }
  }
}

TEST(TuneSearch, ClaimsNothingThatTheBudgetCannotShow) {
  const Task task = fixed_size_task();
  for (const double runs : {1.1, 2.5, 4.0, 5.0}) {
    MadeUpMachine machine(task);
    machine.rate = rolling_hills;
    machine.budget_s = runs * machine.cost_s(machine.resolve({}));
    const Result result = search(task, machine);
    EXPECT_EQ(result.verdict, Verdict::unconfirmed) << runs;
    EXPECT_EQ(result.winner, 0);
  }
}

TEST(TuneSearch, SearchesNoSettingThatIsFixed) {
  Task task{benchmark_named("hpl"),
            {{"n", "16000"}, {"nb", "100"}, {"threads", "4"}, {"rank-order", "row"}}};
  task.has_fixed_threads = true;
  MadeUpMachine machine(task);
  machine.rate = rolling_hills;
  search(task, machine);
  std::set<int> ranks;
  for (const tune::Run& run : machine.runs) {
    for (const auto& [name, value] : run.candidate.flags) EXPECT_EQ(name, "grid");
    ranks.insert(run.candidate.ranks);
  }
  EXPECT_THAT(ranks, ElementsAre(1, 4));

  task.has_fixed_ranks = true;
  MadeUpMachine alone(task);
  alone.rate = rolling_hills;
  EXPECT_EQ(search(task, alone).verdict, Verdict::no_rival);
  EXPECT_EQ(alone.runs.size(), 1);
}

TEST(TuneSearch, FitsTheSizeToTheBudget) {
  const Task task{benchmark_named("hpl")};
  int smaller = 0;
  for (const double budget_s : {20, 200, 2000, 20000}) {
    MadeUpMachine machine(task);
    machine.rate = [](const MadeUpRun& r) { return rolling_hills(r) * r.size / (r.size + 5000); };
    machine.noise = 0.002;
    machine.budget_s = budget_s;
    const Result result = search(task, machine);
    const int size = machine.resolve(result.recommended).size;
    EXPECT_GT(size, std::exchange(smaller, size));
    EXPECT_GT(machine.left_s(), 0);
    EXPECT_EQ(result.verdict, Verdict::improved);
    // The default has N = 44721, and takes 80 s.
    EXPECT_EQ(result.full_size_budget_s > 0, budget_s < 2000);
    EXPECT_EQ(size > 44721, budget_s > 2000);
  }
}

TEST(TuneSearch, DropsLosersOnShortRuns) {
  const Task task{benchmark_named("hpl")};
  MadeUpMachine machine(task);
  machine.rate = [](const MadeUpRun& r) { return rolling_hills(r) * (r.ranks == 16 ? 0.6 : 1); };
  machine.budget_s = 5000;
  search(task, machine);
  std::set<int> short_sizes;
  int losers = 0;
  for (const tune::Run& run : runs_of(machine, "short-runs")) {
    short_sizes.insert(machine.resolve(run.candidate).size);
    losers += run.candidate.ranks == 16 ? 1 : 0;
  }
  EXPECT_THAT(short_sizes, ElementsAre(22272));
  EXPECT_GT(losers, 0);
  for (const tune::Run& run : runs_of(machine, "search")) EXPECT_NE(run.candidate.ranks, 16);
}

TEST(TuneSearch, OneDisturbedShortRunDropsNoLayout) {
  const Task task{benchmark_named("hpl")};
  MadeUpMachine machine(task);
  machine.cores = 2;
  machine.budget_s = 5000;
  machine.rate = [](const MadeUpRun& r) { return r.grid == Sides{1, 2} ? 1050 : 1000; };
  machine.spoil = [](const tune::Run& run, const MadeUpRun& settings, Outcome& outcome) {
    if (run.experiment != "short-runs" || run.trial > 1 || settings.ranks == 1) return;
    keys::score.set(outcome.record, 500);
  };
  EXPECT_EQ(search(task, machine).recommended.flags.at("grid"), "1x2");
}

TEST(TuneSearch, SaysWhyNoRivalReachedTheConfirmation) {
  const Task task{benchmark_named("hpcg")};
  for (const auto& [cores, verdict] :
       {std::pair{2, Verdict::default_stays}, {1, Verdict::unconfirmed}}) {
    MadeUpMachine machine(task);
    machine.cores = cores;
    machine.rate = [](const MadeUpRun& r) { return r.ranks == 1 ? 10 : 5; };
    EXPECT_EQ(search(task, machine).verdict, verdict);
    EXPECT_TRUE(runs_of(machine, "confirmation").empty());
  }
}

TEST(TuneSearch, NeverRecommendsASizeThatHpcgForbids) {
  const Task task{benchmark_named("hpcg")};
  for (const double budget_s : {60.0, 1e5}) {
    MadeUpMachine machine(task);
    // A smaller problem scores higher, as it does in a cache.
    machine.rate = [](const MadeUpRun& r) {
      return 30 * hill(r.ranks, 16, 0.02) * std::pow(std::pow(r.size, 3) * r.ranks, -0.02);
    };
    machine.budget_s = budget_s;
    const Result result = search(task, machine);
    const MadeUpRun winner = machine.resolve(result.recommended);
    EXPECT_EQ(winner.ranks, 16);
    EXPECT_GE(715.0 * std::pow(winner.size + 1, 3) * winner.ranks, 0.25 * machine.memory_bytes);
    EXPECT_EQ(result.full_size_budget_s > 0, budget_s == 60);
    for (const tune::Run& run : machine.runs) {
      const auto [shortest, longest] = std::ranges::minmax(machine.resolve(run.candidate).grid);
      EXPECT_LE(longest, 8 * shortest);
    }
  }
}

TEST(TuneSearch, KeepsOneRankForEachGpuAndTriesAFailingTransportOnce) {
  const Task task{benchmark_named("hpl"), {{"n", "100000"}}, 2, 8};
  MadeUpMachine machine(task);
  machine.backend = default_gpu_backend().name;
  std::set<std::string> transports = {"mpi"};
  for (const TransportKind* kind : default_gpu_backend().transports) transports.insert(kind->name);
  ASSERT_TRUE(transports.contains("nccl") && transports.contains("nvshmem"));
  machine.rate = [](const MadeUpRun& r) {
    return 3e5 * hill(r.nb, 1024, 0.03) * hill(r.grid[0], 4, 0.04) *
           (r.transport == "nccl" ? 1.1 : 1) * (r.rank_order == "column" ? 1.05 : 1);
  };
  int failures = 0;
  machine.spoil = [&](const tune::Run& /*run*/, const MadeUpRun& settings, Outcome& outcome) {
    if (settings.transport != "nvshmem") return;
    outcome.kind = Ending::error;
    ++failures;
  };
  EXPECT_EQ(search(task, machine).recommended.title(),
            "8 ranks, grid 4x2, nb 1024, rank-order column, threads 4, transport nccl");
  EXPECT_EQ(failures, 1);
  for (const tune::Run& run : machine.runs) EXPECT_EQ(run.candidate.ranks, 8);
}

}  // namespace
}  // namespace assay::tune
