#pragma once

#include <cmath>

#include "benchmarks/dense/schedule.hpp"
#include "benchmarks/hpl/plan.hpp"
#include "platform/comm/process_grid.hpp"
#include "scale/simulation.hpp"

// Code that the single-rank simulations of HPL and HPL-MxP share.

namespace assay::scale {

inline hpl::Request request_of(const Scenario& scenario) {
  hpl::Request request{.n = scenario.n, .nb = scenario.nb, .grid = parse_2d_grid(scenario.grid)};
  if (scenario.is_column_major) request.settings.rank_order = dense::Order::column_major;
  if (scenario.emulates_fp64) {
    request.settings.emulation = {dense::Emulation::Method::ozaki2, dense::Emulation::fp64_bits};
  }
  return request;
}

/// The process grid as the rank in this process row and column sees it.
inline dense::Grid grid_of_rank(const hpl::Plan& plan, int row, int column) {
  const auto [p, q] = plan.grid;
  const bool by_rows = plan.settings.rank_order == dense::Order::row_major;
  const int down = by_rows ? q : 1;
  const int across = by_rows ? 1 : p;
  return {simulated_group(p * q, row * down + column * across),
          simulated_group(q, column, row * down, across),
          simulated_group(p, row, column * across, down)};
}

/// The simulated rank's process grid. The default rank owns the last diagonal block, and so has the
/// most work left at every step.
inline dense::Grid simulated_grid(const Scenario& scenario, const hpl::Plan& plan) {
  const auto [p, q] = plan.grid;
  if (scenario.rank) return grid_of_rank(plan, *scenario.rank / q, *scenario.rank % q);
  const auto last = static_cast<int>((plan.n - 1) / plan.nb);
  return grid_of_rank(plan, last % p, last % q);
}

/// The figures of a job that takes `total_s`.
inline Figures job_figures(const hpl::Plan& plan, double total_s) {
  return {{"gflop_per_s", plan.flops() / plan.grid[0] / plan.grid[1] / total_s / 1e9},
          {"total_s", total_s},
          {"n", static_cast<double>(plan.n)},
          {"nb", static_cast<double>(plan.nb)}};
}

/// Extrapolates a job's figures from one simulated rank, which took `simulated_s` in all and
/// `solve_s` in triangular solves.
inline Figures dense_figures(const hpl::Plan& plan, const dense::Grid& grid,
                             const dense::LuProfile& profile, double simulated_s, double solve_s) {
  // The emulator cannot time another rank's panel until this rank has factored one. So the first
  // panel's time is added here, as twice the mean because that panel is twice as tall.
  const double own_panels =
      static_cast<double>(plan.n) / static_cast<double>(plan.nb * grid.row.size());
  const double first_panel_s =
      grid.row.is_root() ? 0
                         : 2 * profile.seconds[static_cast<int>(dense::Phase::panel)] / own_panels;
  // Process rows work one after another in a triangular solve, and this rank timed only its own
  // row.
  const double total_s = simulated_s + first_panel_s + (grid.column.size() - 1) * solve_s;
  Figures figures = job_figures(plan, total_s);
  figures["pivot_s"] = profile.pivot.time_s;
  for (std::size_t phase = 0; phase < dense::phase_names.size(); ++phase) {
    figures[dense::phase_names[phase] + std::string("_s")] = profile.seconds[phase];
  }
  return figures;
}

/// Throws if the matrix has overflowed or underflowed. A GPU that works on zeros or NaNs draws less
/// power, and runs faster than it would in a real job.
template <class T>
void require_normal_values(Device& device, const dense::Matrix<T>& a) {
  if (a.empty()) return;
  const T value = download(device, a.at(a.rows - 1, a.columns - 1), 1).front();
  if (!std::isnormal(value))
    throw EnvironmentError("the simulated matrix has overflowed or underflowed");
}

}  // namespace assay::scale
