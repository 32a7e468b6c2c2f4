#pragma once

#include <functional>
#include <map>
#include <random>

#include "base/strings.hpp"
#include "record/keys.hpp"
#include "study/tune/evaluator.hpp"

namespace assay::tune {

/// The settings of a run, with all defaults resolved.
struct MadeUpRun {
  int ranks;
  int threads;
  Sides grid;
  int nb;
  /// HPL's N, or the side of an HPCG subdomain.
  int size;
  std::string transport;
  std::string rank_order;
};

/// A machine whose scores come from a made-up formula with noise. The noise follows from the run's
/// name, so a run that is asked for again has the same outcome, as a stored record has.
class MadeUpMachine final : public Evaluator {
 public:
  std::string backend = "cpu";
  int cores = 16;
  double memory_bytes = 64e9;
  double budget_s = 1000;
  double noise = 0;
  std::uint64_t seed = 0;
  /// The rate in GFLOP/s.
  std::function<double(const MadeUpRun&)> rate;
  /// May spoil the outcome of a run that has passed.
  std::function<void(const Run&, const MadeUpRun&, Outcome&)> spoil;
  std::vector<Run> runs;

  explicit MadeUpMachine(const Task& task) : task_(task) {}

  MadeUpRun resolve(const Candidate& candidate) const {
    FlagValues flags = candidate.flags;
    flags.insert(task_.flags.begin(), task_.flags.end());
    const auto flag = [&](const char* name, const std::string& otherwise) {
      return flags.contains(name) ? flags.at(name) : otherwise;
    };
    const Sides usual = task_.benchmark.study.default_grid(candidate.ranks, {});
    const double bytes = std::stod(flag("memory", backend == "cpu" ? "25" : "90")) / 100 *
                         memory_bytes * (backend == "cpu" ? task_.nodes : candidate.ranks);
    const double fitting =
        is_hpcg() ? std::cbrt(bytes / candidate.ranks / 715) : std::sqrt(bytes / 8);
    const int size = std::stoi(flag(is_hpcg() ? "nx" : "n", std::to_string(fitting)));
    return {candidate.ranks,
            std::stoi(flag("threads", std::to_string(cores * task_.nodes / candidate.ranks))),
            parse_sides("grid", flag("grid", sides_text(usual)), usual.size()),
            std::stoi(flag("nb", size > 20000 ? "384" : "192")),
            size,
            flag("transport", "mpi"),
            flag("rank-order", "row")};
  }

  std::vector<Outcome> evaluate(const std::vector<Run>& asked) override {
    std::vector<Outcome> outcomes;
    for (const Run& run : asked) {
      Outcome outcome = outcome_of(run);
      if (outcome.cost_s > left_s()) outcome = {.cost_s = left_s(), .message = "out of time"};
      spent_s_ += outcome.cost_s;
      runs.push_back(run);
      outcomes.push_back(outcome);
    }
    return outcomes;
  }
  double left_s() const override { return budget_s - spent_s_; }

  /// The seconds of a run without noise.
  double cost_s(const MadeUpRun& run) const { return launch_s + flops(run) / rate(run) / 1e9; }

 private:
  static constexpr double launch_s = 0.3;

  bool is_hpcg() const { return task_.benchmark.description.name == "hpcg"; }
  double flops(const MadeUpRun& run) const {
    return std::pow(run.size, 3) * (is_hpcg() ? 6e4 * run.ranks : 2.0 / 3);
  }

  Outcome outcome_of(const Run& run) const {
    const MadeUpRun settings = resolve(run.candidate);
    std::mt19937_64 random(
        hash_of(run.experiment + run.candidate.title() + std::to_string(run.trial)) + seed);
    const double score = rate(settings) * std::exp(noise * std::normal_distribution()(random));
    const double total_s = flops(settings) / score / 1e9;
    Json record = {{"parameters",
                    {{"grid", settings.grid},
                     {"threads", settings.threads},
                     {"nb", settings.nb},
                     {"transport", settings.transport}}},
                   {"timing",
                    {{"total_s", total_s / (is_hpcg() ? 3 : 1)},
                     {"setup_s", 0},
                     {"optimization_s", 0},
                     {"reference_solve_s", 0}}},
                   {"validation", {{"sets", 1}}},
                   {"decomposition", {{"ranks_per_gpu", 1}}}};
    for (const char* name : {"n", "nx", "ny", "nz"}) record["parameters"][name] = settings.size;
    const Json part = {{"name", "made-up"}, {"cores", cores}, {"memory_bytes", memory_bytes}};
    record["machine"]["hosts"].push_back(part);
    if (backend != "cpu") record["machine"]["gpus"].push_back(part);
    keys::score.set(record, score);
    keys::backend.set(record, backend);
    keys::transport.set(record, settings.transport);
    keys::threads_per_rank.set(record, settings.threads);
    keys::n.set(record, settings.size);
    keys::nb.set(record, settings.nb);
    keys::ineligibility_reasons.set(record, {});
    Outcome outcome{Outcome::Kind::passed, launch_s + total_s, record};
    if (spoil) spoil(run, settings, outcome);
    return outcome;
  }

  const Task& task_;
  double spent_s_ = 0;
};

}  // namespace assay::tune
