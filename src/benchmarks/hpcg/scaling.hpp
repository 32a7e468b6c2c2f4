#pragma once

#include "harness/benchmark.hpp"

namespace assay::hpcg {

/// Turns a study's size into --nx, --ny, --nz and --grid for one point. Throws InputError.
FlagValues scale_local_size(const ScaledSize& point);

/// All 3-D grids of this many ranks, ordered by descending x.
std::vector<std::vector<int>> grids_of(int ranks);

/// The process grid that a run with these flags takes when it has no --grid.
std::vector<int> default_sides(int ranks, const FlagValues& flags);

}  // namespace assay::hpcg
