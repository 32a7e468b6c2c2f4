#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/placement/placement.hpp"
#include "scale/fabric.hpp"

// Single-rank simulation: one GPU or CPU runs one rank of a large job, with the benchmark's real
// code and an emulated network.

namespace assay::scale {

struct Scenario {
  std::string grid;
  /// HPCG's local grid side, or the global order N. The default N is the benchmark's own.
  std::optional<std::int64_t> n;
  std::optional<std::int64_t> nb;
  /// The rank to simulate. The default is a rank with the most work.
  std::optional<int> rank;
  double time_s = 0;  ///< How long to run HPCG's sets of iterations, or a GEMM.
  /// Makes a group of one rank take the code path of larger groups.
  bool forces_multi_rank_path = false;
  Fabric fabric;

  // The settings of simulate_hpl().
  bool is_column_major = false;
  bool emulates_fp64 = false;
  int reserved_sms = 0;  ///< The SMs that the emulation's persistent GEMM leaves to NCCL.
  /// Whether the pivot kernels suspend as early as those of ranks that share a GPU.
  bool is_impatient = false;
  /// Whether to run only samples of the steps. By default, that depends on the job's size.
  std::optional<bool> samples_steps;

  /// HPL-MxP's GMRES iterations. The default is what BF16 needs with the default matrix.
  int refinements = 2;

  // The settings of simulate_threads().
  int threads = 1;
  double line_s = 0;  ///< The time that a cache line takes from one core to another.
  /// The DGEMM rate of all simulated cores. By default, each is as fast as the real one.
  std::optional<double> gemm_gflop_per_s;
  /// Without look-ahead, all threads share each phase, and each calls the BLAS on one tile.
  bool has_look_ahead = true;
};

/// Results by name. "gflop_per_s" is the job's score divided by its ranks, if all GPUs were as fast
/// as this one and HPCG needed no extra iterations.
using Figures = std::map<std::string, double>;

/// A simulated communicator of the job's ranks first, first + step, ..., `count` in all.
inline Communicator simulated_group(int count, int rank, int first = 0, int step = 1) {
  std::vector<int> ranks(count);
  for (int i = 0; i < count; ++i) ranks[i] = first + i * step;
  return Communicator::simulated(ranks, rank);
}

// `processes` are the real processes that simulate ranks at the same time. All these functions are
// collective over them, and blocking.

Figures simulate_hpcg(const Scenario& scenario, const Placement& placement,
                      const Communicator& processes);
Figures simulate_hpl(const Scenario& scenario, const Placement& placement,
                     const Communicator& processes);
Figures simulate_hpl_mxp(const Scenario& scenario, const Placement& placement,
                         const Communicator& processes);
/// Predicts HPL on one rank with more threads than this machine has cores.
Figures simulate_threads(const Scenario& scenario, const Placement& placement,
                         const Communicator& processes);

}  // namespace assay::scale
