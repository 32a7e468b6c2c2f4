#include "study/tune/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/units.hpp"
#include "platform/backend/backend.hpp"
#include "record/keys.hpp"

namespace assay::tune {
namespace {

/// The memory of a rank in the first run, which takes well under a second on any processor.
constexpr double first_run_bytes = 8e6;

Sides default_grid_of(const Task& task, int ranks, bool on_gpu) {
  const StudyRules& rules = task.benchmark.study;
  if (task.flags.contains("grid")) {
    return parse_sides("--grid", task.flags.at("grid"), rules.default_grid(1, {}).size());
  }
  return on_gpu || rules.default_cpu_grid == nullptr ? rules.default_grid(ranks, task.flags)
                                                     : rules.default_cpu_grid(ranks);
}

/// The ranks of the default, and then those of the other ways to use all cores of each node.
std::vector<int> ranks_to_try(const Task& task, int cores, int default_threads) {
  std::vector<int> ranks = {task.ranks};
  for (int per_node = 2; per_node <= cores; ++per_node) {
    const bool fills_node =
        task.has_fixed_threads ? per_node == cores / default_threads : cores % per_node == 0;
    if (fills_node) ranks.push_back(per_node * task.nodes);
  }
  return ranks;
}

/// The numbers from 0 to `count` - 1: the last, and then the others by bisection, so that any
/// beginning of the list spans the range.
std::vector<int> spread_over(int count) {
  std::vector<int> steps(count);
  for (int i = 0; i < count; ++i) steps[i] = i;
  std::ranges::stable_sort(steps, std::greater(), [&](int step) {
    return step == count - 1 ? 64 : std::countr_zero(static_cast<unsigned>(step));
  });
  return steps;
}

std::string parameter_text(const Json& value) {
  if (value.is_array()) return sides_text(value);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

std::string Candidate::title() const {
  std::string text = counted(ranks, "rank");
  for (const auto& [name, value] : flags) text += fmt::format(", {} {}", name, value);
  return text;
}

Position Position::with(Axis axis, int step) const {
  Position moved = *this;
  moved.steps.at(static_cast<int>(axis)) = step;
  return moved;
}

int Position::changes() const {
  return axis_count - static_cast<int>(std::ranges::count(steps, 0));
}

bool is_size_free(const Task& task) {
  const auto is_given = [&](const std::string& flag) { return task.flags.contains(flag); };
  return !is_given("memory") && std::ranges::none_of(task.benchmark.study.size_flags, is_given) &&
         !task.rules().memory_shares(false, task.flags).empty();
}

Candidate first_candidate(const Task& task) {
  if (!is_size_free(task)) return {task.ranks};
  const Sides grid = default_grid_of(task, task.ranks, false);
  return {task.ranks, task.rules().size_flags({1, first_run_bytes, grid, true})};
}

Space::Space(const Task& task, const Json& first)
    : task_(task), on_gpu_(names_gpus(keys::backend.of(first))), ranks_{task.ranks} {
  const Json& host = first.at("/machine/hosts/0"_json_pointer);
  cores_ = task.cores > 0 ? task.cores : host.at("cores").get<int>();
  if (!on_gpu_ && !task.has_fixed_ranks) {
    ranks_ = ranks_to_try(task, cores_, static_cast<int>(keys::threads_per_rank.of(first)));
  }

  transports_ = {keys::transport.of(first)};
  if (on_gpu_ && task.ranks > 1 && !task.flags.contains("transport")) {
    std::vector<const TransportKind*> kinds = find_backend(keys::backend.of(first))->transports;
    kinds.push_back(&host_mpi);
    for (const TransportKind* kind : kinds) {
      if (kind->name != transports_.front()) transports_.emplace_back(kind->name);
    }
  }

  const TuningRules& rules = task.rules();
  if (rules.block_sizes != nullptr &&
      !task.flags.contains(task.benchmark.description.tuning_column)) {
    block_sizes_ = rules.block_sizes(task.flags);
  }

  if (!is_size_free(task)) return;
  shares_ = rules.memory_shares(on_gpu_, task.flags);
  // The record of a device that is a CPU lists no GPU.
  const double gpu_bytes = number_at(first, "/machine/gpus/0/memory_bytes");
  memory_bytes_ =
      on_gpu_ && gpu_bytes > 0
          ? gpu_bytes * task.ranks / number_at(first, "/decomposition/ranks_per_gpu")
          : host.value("memory_limit_bytes", host.at("memory_bytes").get<double>()) * task.nodes;
  const double ratio = shares_.front() * memory_bytes_ / task.ranks / first_run_bytes;
  max_reduction_ = std::max(0, static_cast<int>(std::log2(ratio)));
}

double Space::share(const Position& position, int reduction) const {
  return shares_.empty() ? 0 : std::ldexp(shares_.at(position[Axis::size]), -reduction);
}

FlagValues Space::size_flags(double share, int ranks, const Sides& grid) const {
  const bool is_reduced = std::ranges::count(shares_, share) == 0;
  return task_.rules().size_flags({share, memory_bytes_ / ranks, grid, is_reduced});
}

std::optional<Sides> Space::grid_at(int step, int ranks) const {
  Sides usual = default_grid_of(task_, ranks, on_gpu_);
  if (step == 0) return usual;
  if (task_.flags.contains("grid")) return std::nullopt;
  const std::vector<Sides> grids = task_.rules().grids(ranks, task_.flags);
  // A default that the rules forbid stands before the start of the list.
  const auto found = std::ranges::find(grids, usual);
  const auto index = (found != grids.end() ? found - grids.begin() : -1) + step;
  if (index < 0 || index >= std::ssize(grids)) return std::nullopt;
  return grids[index];
}

std::optional<int> Space::block_size_at(int step, const Json& baseline) const {
  const auto usual = static_cast<int>(keys::nb.of(baseline));
  if (step == 0) return usual;
  const auto next = step > 0 ? std::ranges::upper_bound(block_sizes_, usual) - 1
                             : std::ranges::lower_bound(block_sizes_, usual);
  const auto index = next - block_sizes_.begin() + step;
  if (index < 0 || index >= std::ssize(block_sizes_)) return std::nullopt;
  return block_sizes_[index] <= keys::n.of(baseline) ? std::optional(block_sizes_[index])
                                                     : std::nullopt;
}

std::optional<Candidate> Space::candidate(const Position& position, int reduction,
                                          const Json& baseline) const {
  Candidate chosen{ranks_.at(position[Axis::ranks]), {}, share(position, reduction)};
  const std::optional<Sides> grid = grid_at(position[Axis::grid], chosen.ranks);
  if (!grid || (reduction > 0 && position[Axis::size] != 0)) return std::nullopt;
  if (reduction > 0 || position[Axis::size] != 0) {
    chosen.flags = size_flags(chosen.memory_share, chosen.ranks, *grid);
  }
  // The default gets no other flag, so that it is whatever the benchmark itself chooses.
  if (position.changes() == 0) return chosen;

  if (!task_.flags.contains("grid")) chosen.flags["grid"] = sides_text(*grid);
  if (position[Axis::ranks] != 0 && !task_.has_fixed_threads) {
    chosen.flags["threads"] = std::to_string(cores_ * task_.nodes / chosen.ranks);
  }
  if (!block_sizes_.empty()) {
    const std::optional<int> size = block_size_at(position[Axis::block_size], baseline);
    if (!size) return std::nullopt;
    chosen.flags[task_.benchmark.description.tuning_column] = std::to_string(*size);
  }
  if (position[Axis::transport] != 0) {
    chosen.flags["transport"] = transports_.at(position[Axis::transport]);
  }
  if (position[Axis::rank_order] != 0) {
    // Both orders put the ranks of a single row or column in the same places.
    if (grid->size() != 2 || std::ranges::min(*grid) == 1) return std::nullopt;
    chosen.flags["rank-order"] = "column";
  }
  return chosen;
}

std::vector<Position> Space::neighbours(const Position& position, bool is_wide) const {
  std::vector<std::pair<int, Position>> found;
  const auto add = [&](Axis axis, const std::vector<int>& steps, int count = 0) {
    int order = 0;
    for (const int step : steps) {
      if (step == position[axis] || (count > 0 && (step < 0 || step >= count))) continue;
      found.emplace_back(order++ / 2, position.with(axis, step));
    }
  };
  const auto around = [&](Axis axis) {
    const int step = position[axis];
    return std::vector{step + 1, step - 1, step + 2, step - 2};
  };
  const auto add_all = [&](Axis axis, std::size_t count) {
    add(axis, spread_over(static_cast<int>(count)));
  };
  if (!block_sizes_.empty()) add(Axis::block_size, around(Axis::block_size));
  if (is_wide) {
    add_all(Axis::ranks, ranks_.size());
  } else {
    add(Axis::ranks, around(Axis::ranks), static_cast<int>(ranks_.size()));
  }
  add(Axis::grid, around(Axis::grid));
  add_all(Axis::size, shares_.size());
  add_all(Axis::transport, transports_.size());
  if (!task_.flags.contains("rank-order")) add_all(Axis::rank_order, 2);

  std::ranges::stable_sort(found, {}, &std::pair<int, Position>::first);
  std::vector<Position> positions;
  positions.reserve(found.size());
  for (auto [order, next] : found) {
    // Other ranks have other grids, so a step along the ranks starts from their default grid.
    if (next[Axis::ranks] != position[Axis::ranks]) {
      next = next.with(Axis::grid, 0).with(Axis::rank_order, 0);
    }
    positions.push_back(next);
  }
  return positions;
}

double Space::work(const Position& position, int reduction) const {
  const TuningRules& rules = task_.rules();
  if (shares_.empty()) {
    const bool grows = rules.is_size_per_rank && !task_.flags.contains("memory");
    return grows ? 1.0 * ranks_.at(position[Axis::ranks]) / task_.ranks : 1;
  }
  const double bytes = share(position, reduction) * memory_bytes_ / task_.ranks;
  return std::pow(bytes / first_run_bytes, rules.work_power);
}

Candidate Space::pinned(Candidate candidate, const Json& record) const {
  std::vector<std::string> names = {"grid", "threads"};
  if (!block_sizes_.empty()) names.push_back(task_.benchmark.description.tuning_column);
  if (transports_.size() > 1) names.emplace_back("transport");
  if (!shares_.empty()) {
    candidate.flags.erase("memory");
    for (const auto& [name, value] : first_candidate(task_).flags) names.push_back(name);
  }
  for (const std::string& name : names) {
    if (task_.flags.contains(name)) continue;
    candidate.flags[name] = parameter_text(record.at("parameters").at(name));
  }
  return candidate;
}

Candidate Space::at_default_size(Candidate candidate) const {
  Sides grid = default_grid_of(task_, candidate.ranks, on_gpu_);
  if (candidate.flags.contains("grid")) {
    grid = parse_sides("grid", candidate.flags["grid"], grid.size());
  }
  candidate.memory_share = shares_.front();
  for (const auto& [name, value] : size_flags(shares_.front(), candidate.ranks, grid)) {
    candidate.flags[name] = value;
  }
  return candidate;
}

}  // namespace assay::tune
