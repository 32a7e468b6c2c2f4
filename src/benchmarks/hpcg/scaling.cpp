#include "benchmarks/hpcg/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/sides.hpp"
#include "benchmarks/hpcg/rank_planes.hpp"
#include "benchmarks/hpcg/sizing.hpp"

namespace assay::hpcg {
namespace {

bool divides_legally(const Sides& domain, const Sides& grid) {
  return std::ranges::equal(domain, grid, [](int side, int ranks) {
    return side % ranks == 0 && is_legal_side(side / ranks);
  });
}

/// Among `grids`, the one that cuts the domain into legal subdomains with the smallest surface, and
/// so the smallest halo.
std::optional<Sides> best_cut(const Sides& domain, const std::vector<Sides>& grids) {
  const auto surface = [&](const Sides& grid) {
    const std::int64_t x = domain[0] / grid[0];
    const std::int64_t y = domain[1] / grid[1];
    const std::int64_t z = domain[2] / grid[2];
    return x * y + y * z + x * z;
  };
  std::optional<Sides> best;
  for (const Sides& grid : grids) {
    if (divides_legally(domain, grid) && (!best || surface(grid) < surface(*best))) best = grid;
  }
  return best;
}

Sides nearest_legal_size(const Sides& domain, const std::vector<Sides>& grids) {
  Sides nearest;
  double min_distance = HUGE_VAL;
  for (const Sides& grid : grids) {
    Sides legal;
    double distance = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double steps = std::round(1.0 * domain[axis] / grid[axis] / side_step);
      legal.push_back(std::max(min_side, side_step * static_cast<int>(steps)) * grid[axis]);
      distance += std::pow(legal[axis] - domain[axis], 2);
    }
    if (distance < min_distance) {
      min_distance = distance;
      nearest = legal;
    }
  }
  return nearest;
}

/// Whether the flags ask for CPU ranks beside the GPUs. In that case, only the run itself can
/// choose the process grid.
bool has_cpu_and_gpu_ranks(const FlagValues& flags) {
  return flags.contains("backend") && flags.at("backend").ends_with(beside_cpus);
}

}  // namespace

std::vector<Sides> grids_of(int ranks) {
  std::vector<Sides> grids;
  for (int x = ranks; x >= 1; --x) {
    if (ranks % x != 0) continue;
    for (int y = ranks / x; y >= 1; --y) {
      if (ranks / x % y == 0) grids.push_back({x, y, ranks / x / y});
    }
  }
  return grids;
}

std::vector<int> default_sides(int ranks, const FlagValues& flags) {
  std::optional<Triple> grid;
  const bool has_one_kind = !has_cpu_and_gpu_ranks(flags);
  if (has_one_kind && flags.contains("z-sizes")) {
    const auto commas = static_cast<int>(std::ranges::count(flags.at("z-sizes"), ','));
    grid = grid_with_rank_planes(commas + 1, {}, ranks, false);
  } else if (has_one_kind && flags.contains("pz")) {
    ZSplit{static_cast<int>(parse_count("pz", flags.at("pz"), max_side)), 0, 0}.z_sizes(grid,
                                                                                        ranks);
  }
  const Triple sides = grid.value_or(default_grid(ranks));
  return {sides.begin(), sides.end()};
}

FlagValues scale_local_size(const ScaledSize& point) {
  if (has_cpu_and_gpu_ranks(point.flags) && point.scaling != "weak") {
    throw InputError(
        fmt::format("{} scaling divides the size equally, but CPU ranks get thinner subdomains "
                    "than GPU ranks: use weak scaling, or give 'z-sizes' for each number of ranks",
                    point.scaling));
  }
  const Sides domain = point.size.find('x') != std::string::npos
                           ? parse_sides("size", point.size, 3)
                           : Sides(3, static_cast<int>(parse_count("size", point.size, max_side)));
  // The scaled domains are arranged in the same way however each is divided among ranks, so that
  // different ranks-per-node on the same nodes solve the same global problem.
  Sides grid = default_sides(point.ranks / point.sharing_ranks, {});
  std::vector<Sides> cuts = grids_of(point.sharing_ranks);
  if (point.grid) {
    if (point.scaling == "matched") throw InputError("matched scaling chooses the grid itself");
    grid = point.scaling == "weak" ? *point.grid : Sides{1, 1, 1};
    if (point.scaling == "strong") cuts = {*point.grid};
  }
  const std::optional<Sides> cut = best_cut(domain, cuts);
  if (!cut) {
    throw InputError(
        fmt::format("the size {} cannot be divided among {}: each side of a rank's subdomain must "
                    "be a multiple of {}, at least {}; the nearest size that can is {}",
                    sides_text(domain), counted(point.sharing_ranks, "rank"), side_step, min_side,
                    sides_text(nearest_legal_size(domain, cuts))));
  }
  FlagValues flags;
  for (int axis = 0; axis < 3; ++axis) {
    flags[std::string{'n', "xyz"[axis]}] = std::to_string(domain[axis] / (*cut)[axis]);
    grid[axis] *= (*cut)[axis];
  }
  if (!has_cpu_and_gpu_ranks(point.flags)) flags["grid"] = sides_text(grid);
  return flags;
}

}  // namespace assay::hpcg
