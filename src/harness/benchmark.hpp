#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/cost_model.hpp"
#include "record/description.hpp"

namespace assay {

class Driver;
struct TuningRules;

enum class GpuUse {
  one,     ///< Each rank opens one GPU, which other ranks may share.
  linked,  ///< Each rank opens one GPU, and the GPUs exchange data.
  /// A node's GPUs are all divided among its ranks, which do not open them. A rank may get no GPU.
  all,
};

/// The values of command-line flags, by flag name without the leading dashes.
using FlagValues = std::map<std::string, std::string>;

/// The problem size that one point of a scaling study asks for.
struct ScaledSize {
  std::string scaling;  ///< "weak", "strong" or "matched".
  std::string size;     ///< The size as the study file writes it.
  int ranks;
  int sharing_ranks;                     ///< The number of ranks that divide `size` among them.
  std::optional<std::vector<int>> grid;  ///< The process grid, if the study gives one.
  FlagValues flags;                      ///< The point's other flags.
};

/// The input file, such as HPL.dat, from which external programs read a benchmark's settings.
struct InputFile {
  std::string name;  ///< Empty if the benchmark has no input file.
  /// The flags whose values the file holds, in addition to the problem size.
  std::vector<std::string> flags;
  /// Returns the file's contents for the `parameters` of a dry run.
  std::string (*text)(const Json& parameters) = nullptr;
};

/// What a study needs to know about a benchmark to plan its runs.
struct StudyRules {
  /// The flags that fix the problem size. If none is given, the size follows from the machine.
  std::vector<std::string> size_flags;
  /// Returns the size and grid flags for one point of a scaling study. Throws InputError. Null if
  /// the benchmark's problem cannot be divided among ranks.
  FlagValues (*scale)(const ScaledSize&) = nullptr;
  /// Returns the default process grid. Throws InputError. Null if the benchmark has no process
  /// grid.
  std::vector<int> (*default_grid)(int ranks, const FlagValues&) = nullptr;
  /// Returns the default process grid on CPUs. Null if that is `default_grid` too.
  std::vector<int> (*default_cpu_grid)(int ranks) = nullptr;
  /// Returns the cost of a dry run's plan, with the plan's memory scaled by `memory_share`. May be
  /// null.
  CostModel (*cost_model)(const Json& plan, double memory_share) = nullptr;
  /// Whether the benchmark has nothing to measure on a single rank without a GPU.
  bool needs_a_link = false;
  InputFile input_file;
  /// Null unless `assay tune` can search the benchmark's settings.
  const TuningRules* tuning = nullptr;
};

/// A benchmark's entry in the registry: everything that the harness needs to run it.
struct Benchmark {
  const Description& description;

  GpuUse gpu_use = GpuUse::one;
  /// Whether ranks with different backends can work together in one run.
  bool mixes_backends = false;
  /// Whether the benchmark's threads call the BLAS on the CPU backend.
  bool calls_blas = false;
  /// Creates the driver that parses the flags, plans and runs for one command.
  std::unique_ptr<Driver> (*make_driver)();
  /// Formats the console summary of a finished run's record.
  std::string (*summary)(const Json& record);
  /// The body of the hidden command `assay NAME-worker CONFIG`. Null unless the benchmark starts
  /// worker processes.
  void (*work)(const std::string& config) = nullptr;

  StudyRules study;
};

/// All benchmarks. The build generates this list from the assay_benchmark() lines of
/// src/CMakeLists.txt.
const std::vector<const Benchmark*>& benchmarks();

/// Throws InputError if no benchmark has this name.
const Benchmark& benchmark_named(const std::string& name);

}  // namespace assay
