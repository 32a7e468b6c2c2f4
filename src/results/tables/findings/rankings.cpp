// Who is fastest: among programs, between GPUs and CPUs, and among the variants of one program.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "record/description.hpp"
#include "results/statistics/comparisons.hpp"
#include "results/statistics/tuning.hpp"
#include "results/statistics/work.hpp"
#include "results/tables/findings/contests.hpp"
#include "results/tables/findings/subjects.hpp"
#include "results/tables/findings/topic.hpp"
#include "results/tables/made_up.hpp"
#include "results/tables/names.hpp"

namespace assay::dataset {
namespace {

/// Whether a setting says how the work is done, and leaves the work and the hardware the same.
bool is_variant_setting(const std::string& name) {
  static const Names names = {"kernels",      "nb",       "grid",     "rank_order",
                              "transport",    "version",  "commit",   "command",
                              "program_hash", "compiler", "libraries"};
  return std::ranges::count(names, name) > 0 || name.starts_with(axis_prefix) ||
         name.starts_with(variable_prefix) ||
         (name.starts_with(tag_prefix) && name != made_up_column);
}

/// Empty if the configuration can be ranked.
std::string why_never_ranked(const Configuration* c) {
  if (value_of(c->settings, "shortcuts") == "all")
    return "it skips more work than HPCG's rules allow";
  if (!c->settings.contains("ranks")) return "its records do not give the number of ranks";
  const Description& rules = description_named(c->settings.at("benchmark"));
  const bool has_a_size =
      std::ranges::count(rules.settings, rules.size_column, &ColumnRule::name) > 0;
  return has_a_size && !c->settings.contains(rules.size_column)
             ? "its records do not give the problem size"
             : "";
}

bool can_be_ranked(const Configuration* c) { return why_never_ranked(c).empty(); }

std::string program_label(const Configuration* c) { return short_label(c->settings, {"program"}); }

/// The contests of one topic, and the pools that they point to.
class Ranking {
 public:
  Ranking(const Subjects& subjects, Names figures)
      : subjects_(subjects), figures_(std::move(figures)) {}

  /// The pools of those configurations that can be ranked.
  Group pools(Group configurations) {
    std::erase_if(configurations, std::not_fn(can_be_ranked));
    return pointers_to(pools_.emplace_back(pools_of(configurations)));
  }

  /// The chance of any false lead among these contests is at most 5%.
  void add(std::vector<Contest> family) {
    decide(family);
    std::ranges::move(family, std::back_inserter(contests_));
  }

  /// Each list of settings gives a level. The last level has a statement for each experiment.
  Topic topic(const std::string& heading, const std::vector<Names>& summaries) const {
    Topic topic{.heading = heading,
                .details = level({"benchmark", "study", "experiment", "program", "backend",
                                  "smoother", "precision"})};
    for (const Names& settings : summaries) topic.levels.push_back(level(settings));
    topic.levels.push_back(topic.details);
    return topic;
  }

 private:
  /// A statement for each set of contests that agree in these settings and in what they compare.
  /// The statements that have the most wins come first.
  Statements level(const Names& settings) const {
    std::vector<const Contest*> all;
    all.reserve(contests_.size());
    for (const Contest& contest : contests_) all.push_back(&contest);
    auto sets = grouped(all, [&](const Contest* contest) {
      return std::pair(only(common_settings_of(contest->configurations()), settings),
                       contest->varied);
    });
    std::ranges::stable_sort(sets, std::greater(), [](const auto& set) {
      return std::ranges::count(set, Contest::Outcome::won, &Contest::outcome);
    });
    Statements statements;
    for (const auto& set : sets) statements.push_back(statement_of(set));
    return statements;
  }

  Statement statement_of(const std::vector<const Contest*>& contests) const {
    Group members;
    std::set<std::string> assumed;
    std::set<std::string> unverified;
    for (const Contest* contest : contests) {
      std::ranges::copy(contest->configurations(), std::back_inserter(members));
      assumed.insert(contest->assumed.begin(), contest->assumed.end());
    }
    for (const Configuration* c : members) {
      if (c->settings.contains("unverified")) unverified.insert(program_label(c));
    }
    std::string text = sentence_in(subjects_.of(members), outcome_clause(contests));
    if (!assumed.empty()) {
      text += fmt::format(" This assumes equal {}, which a record omits.",
                          short_list({assumed.begin(), assumed.end()}, 3));
    }
    if (!unverified.empty()) {
      text += fmt::format(" The answers of {} are unchecked.",
                          short_list({unverified.begin(), unverified.end()}, 2));
    }
    return {text, member_ids(members), figures_};
  }

  const Subjects& subjects_;
  Names figures_;
  std::deque<std::vector<Configuration>> pools_;
  std::vector<Contest> contests_;
};

/// The settings that say on what hardware a configuration ran, and that one of the records omits.
Names unknown_hardware(const Group& group) {
  const bool is_on_gpus = std::ranges::any_of(
      group, [](const Configuration* c) { return processor_of(*c) == Processor::gpu; });
  Names names = is_on_gpus ? Names{"nodes", "gpu"} : Names{"nodes", "threads", "cpu"};
  if (value_of(group.front()->settings, "ranks") == 1) std::erase(names, "nodes");
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::all_of(group,
                               [&](const Configuration* c) { return c->settings.contains(name); });
  });
  return names;
}

/// The program, and any optional method that Assay used and the others did not: emulated FP64, say.
std::string contender_name(const Configuration* c, const Group& group) {
  const Fields shared = common_settings_of(group);
  Names own;
  for (const auto& [name, value] : c->settings) {
    if (name.starts_with(parameter_prefix) && !shared.contains(name)) own.push_back(name);
  }
  const std::string method = c->is_external() ? "" : short_label(c->settings, own);
  return program_label(c) + (method.empty() ? "" : " with " + method);
}

std::vector<Contest> program_contests(const Group& pools, const std::string& baseline_program) {
  std::vector<Contest> contests;
  for (const Group& group : program_groups(pools, baseline_program)) {
    Contest& contest = contests.emplace_back(Contest{.assumed = unknown_hardware(group)});
    for (const Configuration* c : group)
      contest.contenders.push_back({contender_name(c, group), c});
    if (!std::ranges::all_of(group, [&](const Configuration* c) {
          return c->settings.contains("precision") == group.front()->settings.contains("precision");
        })) {
      contest.assumed.emplace_back("precision");
    }
    if (grouped(group, program_label).size() < 2) contests.pop_back();
  }
  return contests;
}

/// Names the programs of one benchmark that are in no contest, and gives the reason for one of
/// them.
Statement unranked_statement(const std::vector<Group>& programs, const Group& pools) {
  Names names;
  Group members;
  for (const Group& program : programs) {
    names.push_back(program_label(program.front()));
    members.insert(members.end(), program.begin(), program.end());
  }
  std::ranges::sort(names);
  const Configuration* const example = *std::ranges::max_element(
      members, {},
      [](const Configuration* c) { return std::pair(!can_be_ranked(c), c->is_external()); });
  std::string reason = why_never_ranked(example);
  for (const LeftOut& left : program_contrasts(pools).left_out) {
    if (reason.empty() && program_label(left.configuration) == program_label(example))
      reason = left.reason;
  }
  std::string text =
      sentence_in(display_name(example->settings.at("benchmark")),
                  fmt::format("{} {} not ranked, for lack of runs that are known to be alike",
                              short_list(names, 3), names.size() == 1 ? "is" : "are"));
  if (!reason.empty())
    text += fmt::format(" For {}: {}.", program_label(example), abbreviated(reason, 90));
  members.insert(members.begin(), example);
  return {text, member_ids(members)};
}

/// Keeps the pairs that use the most of their nodes. A GPU's speed-up over one core, or that of one
/// of a node's four GPUs, would say little about the machine.
std::vector<Contrast> on_full_nodes(std::vector<Contrast> pairs) {
  const auto per_node = [](const Configuration* c) {
    return c->resources() / std::fmax(number_of(c->settings, "nodes"), 1);
  };
  for (const auto& [side, model] :
       {std::pair{&Contrast::baseline, "cpu"}, {&Contrast::other, "gpu"}}) {
    std::map<Fields, double> largest;
    const auto largest_for = [&, side = side, model = model](const Contrast& pair) -> double& {
      return largest[only((pair.*side)->settings, {"program", model})];
    };
    for (const Contrast& pair : pairs)
      largest_for(pair) = std::max(largest_for(pair), per_node(pair.*side));
    std::erase_if(pairs, [&, side = side](const Contrast& pair) {
      return per_node(pair.*side) < largest_for(pair);
    });
  }
  return pairs;
}

/// The settings that name the variants. A block size or a grid is left out if the other settings
/// tell the variants apart, because its default changes with the size of the problem.
Names variant_settings(const Group& group, const Subjects& subjects) {
  const Names all = subjects.differences(group);
  Names fewer = all;
  std::erase_if(fewer, [](const std::string& name) { return name == "nb" || name == "grid"; });
  return grouped_by(group, fewer).size() == group.size() ? fewer : all;
}

}  // namespace

Topic fastest_program(const Group& all, const Subjects& subjects,
                      const std::string& baseline_program) {
  Ranking ranking(subjects,
                  {"programs", "weak-scaling", "strong-scaling", "matched-scaling", "size"});
  Statements unranked;
  for (const Group& benchmark : grouped_by(all, {"benchmark"})) {
    std::set<std::string> ranked;
    const auto add = [&](std::vector<Contest> contests) {
      for (const Contest& contest : contests) {
        for (const Configuration* c : contest.configurations()) ranked.insert(program_label(c));
      }
      ranking.add(std::move(contests));
    };
    for (const Group& experiment : by_experiment(benchmark))
      add(program_contests(ranking.pools(experiment), baseline_program));
    if (grouped(benchmark, program_label).size() < 2) continue;
    // A program that met no other in its own experiment is compared across experiments.
    const auto is_ranked = [&](const Configuration* c) {
      return ranked.contains(program_label(c));
    };
    if (std::ranges::all_of(benchmark, is_ranked)) continue;
    const Group pools = ranking.pools(benchmark);
    std::vector<Contest> across = program_contests(pools, baseline_program);
    std::erase_if(across, [&](const Contest& contest) {
      return std::ranges::all_of(contest.configurations(), is_ranked);
    });
    add(std::move(across));
    Group rest = benchmark;
    std::erase_if(rest, [&](const Configuration* c) { return is_ranked(c) || c->scores.empty(); });
    const std::vector<Group> programs = grouped(rest, program_label);
    if (programs.size() > (ranked.empty() ? 1 : 0))
      unranked.push_back(unranked_statement(programs, pools));
  }
  Topic topic = ranking.topic("Fastest", {{}, {"benchmark", "backend"}});
  if (topic.details.empty()) topic.levels = {unranked};
  topic.details.insert(topic.details.end(), unranked.begin(), unranked.end());
  return topic;
}

Topic gpu_against_cpu(const Group& all, const Subjects& subjects,
                      const std::string& baseline_program) {
  Ranking ranking(subjects, {"gpu-speedup", "cpu-gpu"});
  for (const Group& study : grouped_by(all, {"benchmark", "study"})) {
    std::vector<Contest> contests;
    for (const Contrast& pair :
         on_full_nodes(gpu_contrasts(ranking.pools(study), baseline_program).pairs)) {
      const bool is_one_program = program_label(pair.baseline) == program_label(pair.other);
      const auto side = [&](const Configuration* c, const std::string& processor) {
        return Contender{is_one_program ? "the " + processor + " job"
                                        : program_label(c) + " on " + processor + "s",
                         c,
                         " with " + label_phrase(c->resource_name(), std::llround(c->resources()))};
      };
      contests.push_back({{side(pair.other, "GPU"), side(pair.baseline, "CPU")}, pair.assumed});
    }
    ranking.add(std::move(contests));
  }
  return ranking.topic("GPU or CPU", {{"benchmark"}});
}

Topic fastest_variant(const Group& all, const Subjects& subjects) {
  Ranking ranking(subjects, {"heat-map", "parameter", "kernels", "size", "weak-scaling",
                             "strong-scaling", "matched-scaling", "scores", "history"});
  for (Group experiment : by_experiment(all)) {
    // The leader of a search is only the luckiest, and the finalists have a topic of their own.
    std::erase_if(experiment, [](const Configuration* c) {
      return trials_of(*c, "score").empty() || is_tuning_run(c->settings);
    });
    std::vector<Contest> contests;
    for (const Group& group : grouped(experiment, [](const Configuration* c) {
           Fields work = c->settings;
           std::erase_if(work,
                         [](const auto& setting) { return is_variant_setting(setting.first); });
           return std::pair(work, scored_test(*c));
         })) {
      if (group.size() < 2 || !can_be_ranked(group.front())) continue;
      Contest contest{.assumed = unknown_hardware(group),
                      .varied = variant_settings(group, subjects)};
      std::set<std::string> labels;
      for (const Configuration* c : group) {
        const std::string label = short_label(c->settings, contest.varied);
        contest.contenders.push_back({"“" + (label.empty() ? "default" : label) + "”", c});
        labels.insert(label);
      }
      if (labels.size() == group.size()) contests.push_back(std::move(contest));
    }
    ranking.add(std::move(contests));
  }
  return ranking.topic("Variants", {});
}

}  // namespace assay::dataset
