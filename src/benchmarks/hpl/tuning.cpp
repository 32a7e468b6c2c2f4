#include "benchmarks/hpl/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "benchmarks/hpl/plan.hpp"
#include "record/keys.hpp"

namespace assay::hpl {
namespace {

std::vector<double> shares_to_try(bool on_gpu, const FlagValues& flags) {
  // A reduced matrix would fit the device, and would say nothing about an out-of-core run.
  if (flags.contains("out-of-core") || flags.contains("device-memory")) return {};
  return {default_memory_share(on_gpu), on_gpu ? 0.95 : 0.5, 0.8};
}

FlagValues order_flags(const TunedSize& size) {
  if (!size.is_reduced) return {{"memory", fmt::format("{:g}%", 100 * size.share)}};
  const double n = std::sqrt(size.share * size.memory_bytes * size.grid[0] * size.grid[1] / 8);
  // All block sizes are compared at one N, and as many as possible should divide that N.
  const int unit = n >= 24576 ? 3072 : n >= 6144 ? 768 : 192;
  return {{"n", std::to_string(unit * std::max(1LL, std::llround(n / unit)))}};
}

/// Generating the matrix and checking the answer take about a quarter as long as a short solve.
double solving_s(const Json& record) { return 1.25 * keys::total_s.of(record); }

std::vector<Sides> grids_by_rows(int ranks, const FlagValues& /*flags*/) {
  std::vector<Sides> grids;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows == 0) grids.push_back({rows, ranks / rows});
  }
  return grids;
}

/// cuSOLVER and LAPACK choose their own blocks.
bool has_block_size(const FlagValues& flags) {
  return !flags.contains("kernels") || flags.at("kernels") != "library";
}

std::vector<int> block_sizes_to_try(const FlagValues& flags) {
  if (!has_block_size(flags)) return {};
  return {32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192};
}

}  // namespace

const TuningRules& tuning_rules() {
  static const TuningRules rules = {.memory_shares = shares_to_try,
                                    .size_flags = order_flags,
                                    .work_power = 1.5,
                                    .growing_s = solving_s,
                                    .grids = grids_by_rows,
                                    .fits_input_file = has_block_size,
                                    .block_sizes = block_sizes_to_try};
  return rules;
}

}  // namespace assay::hpl
