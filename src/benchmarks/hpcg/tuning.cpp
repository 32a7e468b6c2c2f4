#include "benchmarks/hpcg/tuning.hpp"

#include <algorithm>

#include "benchmarks/hpcg/hump.hpp"
#include "benchmarks/hpcg/rating.hpp"
#include "benchmarks/hpcg/scaling.hpp"
#include "benchmarks/hpcg/sizing.hpp"
#include "record/keys.hpp"

namespace assay::hpcg {
namespace {

/// The shares are those of HPCG's memory model. A run needs about a quarter more.
std::vector<double> official_shares(bool /*on_gpu*/, const FlagValues& /*flags*/) {
  return {min_memory_share, 0.3, 0.4, 0.55};
}

/// The first near-cubic subdomain that reaches the share, and is clear of the residual's hump.
FlagValues subdomain_flags(const TunedSize& size) {
  Partition partition{min_local_size, {size.grid[0], size.grid[1], size.grid[2]}};
  while (model_memory_bytes({partition.local, {1, 1, 1}}, 1) < size.share * size.memory_bytes ||
         hump_sides.contains(partition.shortest_side())) {
    partition.local = next_larger(partition.local);
  }
  const auto& [nx, ny, nz] = partition.local;
  return {{"nx", std::to_string(nx)}, {"ny", std::to_string(ny)}, {"nz", std::to_string(nz)}};
}

/// Beside the set-up and the reference solve, a run makes a set to count the iterations and at
/// least one timed set. Its checks take about as long as a third set.
double phases_s(const Json& record) {
  return keys::setup_s.of(record) + keys::optimization_s.of(record) +
         number_at(record, "/timing/reference_solve_s") +
         3 * keys::total_s.of(record) / number_at(record, "/validation/sets");
}

bool has_equal_subdomains(const FlagValues& flags) {
  return !flags.contains("z-sizes") && !flags.contains("pz");
}

std::vector<Sides> official_grids(int ranks, const FlagValues& flags) {
  // Unequal subdomains decide the grid's z side.
  if (!has_equal_subdomains(flags)) return {};
  std::vector<Sides> grids = grids_of(ranks);
  std::erase_if(grids, [](const Sides& grid) {
    return !shape_violations({{}, {min_local_size, {grid[0], grid[1], grid[2]}}}).empty();
  });
  std::ranges::stable_sort(grids, {}, [](const Sides& g) { return g[0] + g[1] + g[2]; });
  return grids;
}

}  // namespace

const TuningRules& tuning_rules() {
  static const TuningRules rules = {.memory_shares = official_shares,
                                    .size_flags = subdomain_flags,
                                    .work_power = 1,
                                    .growing_s = phases_s,
                                    .grids = official_grids,
                                    .fits_input_file = has_equal_subdomains,
                                    .default_time_s = CgSettings().time_s,
                                    .is_size_per_rank = true,
                                    .forbids_reduced_size = true};
  return rules;
}

}  // namespace assay::hpcg
