#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "benchmarks/dense/emulation/emulation.hpp"

namespace assay::hpl {

/// The timed part of HPL. Unless marked local, methods are blocking and collective over the grid.
class Solver {
 public:
  virtual ~Solver() = default;
  /// Local: the versions of the libraries used, beyond those that the dense kernels report.
  virtual std::map<std::string, std::string> libraries() const { return {}; }
  /// Local: this rank's part of [A b]. factor() overwrites it, and leaves U in A's upper triangle.
  virtual std::vector<dense::Slab<double>> system() const = 0;
  /// `progress` may be called with the fraction of all operations that is done.
  virtual void factor(const std::function<void(double)>& progress) = 0;
  /// Returns this rank's columns of x, in device memory.
  virtual const double* solve() = 0;
  /// Local: the time in each phase. cuSOLVER and LAPACK provide no profile.
  virtual std::optional<dense::LuProfile> take_profile() { return std::nullopt; }
  /// Local, after solve(): this rank's operations that ran in emulated FP64.
  virtual double emulated_flops() { return 0; }
};

/// A bound on the size of a rank's trailing updates.
inline dense::GemmSize update_size(const dense::Distribution& distribution) {
  return {distribution.local_rows(), distribution.local_columns(), distribution.width(0)};
}

std::unique_ptr<Solver> make_tuned_solver(Device& device, Transport& transport,
                                          const dense::Grid& grid,
                                          const dense::Distribution& distribution,
                                          dense::SlabLayout slabs,
                                          const std::optional<dense::Emulation>& emulation,
                                          bool shares_device);

/// Makes a single-rank cuSOLVER or LAPACK solver. The arguments are the system's order and the
/// number of host threads.
inline constexpr KernelFactory<Solver, int, int> make_library_solver{"hpl_solver", Library::solver};

}  // namespace assay::hpl
