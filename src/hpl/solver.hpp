#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "dense/lu.hpp"

namespace assay::hpl {

/// What is timed. Methods are blocking, and collective over the grid.
class Solver {
 public:
  virtual ~Solver() = default;
  /// Local: those that the dense kernels do not name.
  virtual std::map<std::string, std::string> libraries() const { return {}; }
  /// Local: this rank's part of [A b], which factor() overwrites. U takes A's upper triangle.
  virtual dense::Matrix<double> system() const = 0;
  /// `progress` may be called with the number of columns eliminated.
  virtual void factor(const std::function<void(std::int64_t)>& progress) = 0;
  /// Returns this rank's columns of x, in device memory.
  virtual const double* solve() = 0;
  /// Local. A library has none.
  virtual std::optional<dense::LuProfile> take_profile() { return std::nullopt; }
};

std::unique_ptr<Solver> make_tuned_solver(Device& device, Transport& transport,
                                          const dense::Grid& grid,
                                          const dense::Distribution& distribution);

/// On one rank, for a system of this order, with so many threads where it runs on the host.
inline constexpr Part<Solver, int, int> make_library_solver{"hpl_solver", Library::solver};

}  // namespace assay::hpl
