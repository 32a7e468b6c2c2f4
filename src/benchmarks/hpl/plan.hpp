#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "benchmarks/dense/emulation/emulation.hpp"
#include "benchmarks/dense/residual.hpp"
#include "benchmarks/dense/schedule.hpp"
#include "harness/placement/memory_fit.hpp"

namespace assay::hpl {

/// The share of the memory that the default N fills. A CPU is near its best rate long before its
/// memory is full, and a run that fills the memory is slow.
constexpr double default_memory_share(bool on_gpu) { return on_gpu ? 0.9 : 0.25; }

/// The largest N: local indices are ints, and byte counts must fit 63 bits.
constexpr double max_n = 1e8;

enum class Fault { none, factor, nan, singular };
inline constexpr std::array fault_names = {"none", "factor", "nan", "singular"};

struct LuSettings {
  dense::Order rank_order = dense::Order::row_major;
  bool uses_library = false;
  Fault fault = Fault::none;
  /// The limit on the scaled residual. As in HPL.dat, 0 or less turns the check off.
  double threshold = dense::residual_limit;
  bool is_out_of_core = false;
  std::optional<dense::Emulation> emulation;

  const char* kernels_name() const { return uses_library ? "library" : "tuned"; }
  const char* rank_order_name() const {
    return rank_order == dense::Order::row_major ? "row" : "column";
  }
};

/// What the user asked for.
struct Request {
  std::optional<std::int64_t> n;
  std::optional<std::int64_t> nb;
  std::optional<MemoryAmount> memory;
  std::optional<dense::GridShape> grid;
  LuSettings settings;
  std::optional<MemoryAmount> device_memory;
};

/// A run's sizes and settings, with all defaults resolved. It is the same on all ranks.
struct Plan {
  std::int64_t n = 0;
  std::int64_t nb = 0;
  dense::GridShape grid{};
  LuSettings settings;
  /// Whether the untimed warm-up has the timed run's order, and so loads every kernel that the run
  /// will use.
  bool warms_up_at_full_size = false;
  dense::SlabLayout slabs;
  double slab_bytes = 0;  ///< A rank's host memory for out-of-core slabs.
  /// The most device memory that a rank's arrays may take, and the cap from --device-memory.
  double device_bytes = unlimited;
  std::optional<double> asked_device_bytes;
  MemoryNeed need;
  std::vector<std::string> warnings;

  /// Netlib's operation count: 2/3 n^3 + 3/2 n^2.
  double flops() const {
    const auto order = static_cast<double>(n);
    return (2.0 / 3 * order + 1.5) * order * order;
  }
};

/// A solver's defaults and memory needs, as functions of the problem size.
struct Sizing {
  std::function<std::int64_t(std::int64_t n)> default_nb;
  std::function<dense::LuBytes(std::int64_t n, std::int64_t nb, dense::GridShape)> arrays;
  /// The number of FP64 vectors, each counted once for a rank's rows and once for its columns. The
  /// default covers the generator and the residual check.
  int vectors = 6;
  std::int64_t max_n = static_cast<std::int64_t>(hpl::max_n);
  dense::GridShape (*default_grid)(int ranks) = dense::squarest_grid;
  /// Up to this order, a data-centre GPU solves the system within 0.4 s. Loading cuBLAS's kernels
  /// would take a noticeable part of that, so the warm-up has the full size. A longer warm-up would
  /// lower the score, as the timed run would start at the GPU's power limit.
  std::int64_t max_full_warm_up_n = 26000;
};

/// Throws InputError for a bad request, and EnvironmentError if the problem does not fit. A dry run
/// only warns about errors that a larger machine or more ranks would remove.
Plan make_plan(const Request& request, const Sizing& sizing, const Placement& placement, int ranks,
               bool dry_run);
/// The plan for HPL itself, with the sizing of its tuned or library solver.
Plan make_plan(const Request& request, const Placement& placement, int ranks, bool dry_run);

}  // namespace assay::hpl
