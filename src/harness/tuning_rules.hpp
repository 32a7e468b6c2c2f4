#pragma once

#include <vector>

#include "base/sides.hpp"
#include "harness/benchmark.hpp"

namespace assay {

/// A problem size that `assay tune` asks for, as a share of the memory in which the kernels run.
struct TunedSize {
  double share;
  double memory_bytes;  ///< The memory of one rank.
  Sides grid;
  /// Whether the size is below the default, only to make the run shorter.
  bool is_reduced;
};

/// What `assay tune` needs to know about a benchmark to search its settings.
struct TuningRules {
  /// The shares of memory that are worth trying, beginning with the default size's. Empty if the
  /// size must be left alone with these flags.
  std::vector<double> (*memory_shares)(bool on_gpu, const FlagValues&);
  FlagValues (*size_flags)(const TunedSize&);
  /// A run's work is proportional to this power of its memory.
  double work_power;
  /// The seconds of a finished run that would grow in proportion to its work.
  double (*growing_s)(const Json& record);
  /// The process grids that the rules allow. Similar grids are neighbours in the list.
  std::vector<Sides> (*grids)(int ranks, const FlagValues&);
  /// Whether the benchmark's input file can describe a run with these flags.
  bool (*fits_input_file)(const FlagValues&);
  /// The values of the description's tuning column, in ascending order. May be null.
  std::vector<int> (*block_sizes)(const FlagValues&) = nullptr;
  /// The default of --time, or 0 if the benchmark has no such flag.
  double default_time_s = 0;
  /// Whether the size flags give one rank's part, so that more ranks make a larger problem.
  bool is_size_per_rank = false;
  /// Whether the benchmark's rules forbid a size below the default.
  bool forbids_reduced_size = false;
};

}  // namespace assay
