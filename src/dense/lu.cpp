#include "dense/lu.hpp"

#include <vector>

namespace assay::dense {
namespace {

std::int64_t top_values(const Distribution& distribution, int columns) {
  return std::int64_t{distribution.width(0)} * columns;
}

}  // namespace

template <class T>
Lu<T>::Lu(Device& device, Transport& transport, const Grid& grid, const Distribution& distribution,
          const KernelFactory<T>& factory, const PivotingFactory& pivoting)
    : distribution_(distribution),
      a_(device, distribution.local_rows(), distribution.local_columns()),
      u_(device, distribution.width(0), distribution.local_columns()),
      x_(device, distribution.local_columns()),
      schedule_(device, transport, grid, distribution, distribution.local_columns(),
                Panel<T>::most_bytes(distribution), factory),
      panels_{Panel<T>(device, distribution, schedule_.panel_lane().kernels()),
              Panel<T>(device, distribution, schedule_.panel_lane().kernels())},
      factorizer_(device, transport, grid.column, schedule_.panel_lane(),
                  pivoting(device, schedule_.panel_lane().stream()), distribution,
                  schedule_.last_update()),
      panel_exchange_(device, transport, grid.column, schedule_.panel_lane(),
                      top_values(distribution, distribution.width(0)), schedule_.last_update()),
      row_exchange_(device, transport, grid.column, schedule_.row_lane(),
                    top_values(distribution, distribution.local_columns()),
                    schedule_.last_update()),
      substitution_(device, transport, grid, distribution, schedule_.update_lane(),
                    schedule_.last_update()) {
  schedule_.panel_lane().kernels().fill(u_.view(), 0);
  schedule_.panel_lane().stream().synchronize();
}

template <class T>
LuBytes Lu<T>::bytes(std::int64_t n, std::int64_t nb, GridShape shape) {
  const Distribution first{n, {nb, shape[0], 0}, {nb, shape[1], 0}};
  const double width = first.width(0);
  const double row_bytes = static_cast<double>(padded(first.local_columns())) * sizeof(T);
  const auto panel_bytes = static_cast<double>(Panel<T>::most_bytes(first));
  const double exchange_bytes = shape[0] > 1 ? width * (row_bytes + width * sizeof(T)) : 0;
  return {(first.local_rows() + width + 1) * row_bytes + 2 * panel_bytes + exchange_bytes,
          exchange_bytes + (shape[1] > 1 ? panel_bytes : 0)};
}

template <class T>
void Lu<T>::factor(const Observer& observer) {
  schedule_.run(*this, [&](std::int64_t step, std::int64_t done) {
    observer(panel_of(step).moves.host(), done);
  });
}

template <class T>
void Lu<T>::factor_panel(std::int64_t step) {
  Panel<T>& panel = panel_of(step);
  const int first_column = distribution_.columns.local(panel.start());
  const Matrix<T> columns = system().column_range(first_column, first_column + panel.width());
  MatrixKernels<T>& kernels = schedule_.panel_lane().kernels();
  kernels.copy(columns.row_range(panel.first_row(), columns.rows), panel.tall());
  factorizer_.factor(panel);
  if (distribution_.rows.owns(panel.start())) {
    kernels.copy(panel.top(), columns.row_range(panel.first_row(), panel.first_lower_row()));
  }
  read_pivots(panel);
  panel_exchange_.displace(panel.moves, panel.tall());
}

template <class T>
Message Lu<T>::panel_message(std::int64_t step) {
  const Panel<T>& panel = panel_of(step);
  return {panel.message(), panel.message_bytes()};
}

template <class T>
void Lu<T>::receive_panel(std::int64_t step) {
  read_pivots(panel_of(step));
}

template <class T>
void Lu<T>::read_pivots(Panel<T>& panel) {
  Stream& stream = schedule_.panel_lane().stream();
  std::vector<std::int64_t> pivots(panel.width());
  stream.copy(pivots.data(), panel.pivots(), pivots.size() * sizeof(std::int64_t));
  stream.synchronize();
  panel.moves.set(plan_row_moves(distribution_, panel.start(), pivots), stream);
}

/// Swaps the rows, and makes U12 = inv(L11) A12.
template <class T>
void Lu<T>::prepare_rows(std::int64_t step, Columns columns) {
  const Panel<T>& panel = panel_of(step);
  const Matrix<T> a =
      system().row_range(panel.first_row(), system().rows).column_range(columns.begin, columns.end);
  const Matrix<T> u = u_.view().block(0, columns.begin, panel.width(), a.columns);
  Lane<T>& lane = schedule_.row_lane();
  lane.timed(Phase::swap, [&] {
    row_exchange_.gather_pivots(panel.moves, a, u);
    row_exchange_.displace(panel.moves, a);
  });
  lane.timed(Phase::trsm, [&] {
    lane.kernels().solve_unit_lower(panel.top(), u);
    if (distribution_.rows.owns(panel.start())) lane.kernels().copy(u, a.row_range(0, u.rows));
  });
}

template <class T>
void Lu<T>::multiply(Lane<T>& lane, std::int64_t step, Columns columns) {
  const Panel<T>& panel = panel_of(step);
  const Matrix<T> l = panel.lower();
  const Matrix<T> u = u_.view().row_range(0, l.columns).column_range(columns.begin, columns.end);
  lane.kernels().subtract_product(
      system().block(panel.first_lower_row(), columns.begin, l.rows, u.columns), l, u);
}

template <class T>
void Lu<T>::solve() {
  Lane<T>& lane = schedule_.update_lane();
  lane.timed(Phase::solve, [&] {
    // [U b] [x; -1] = 0
    const Matrix<T> x = as_row(x_.data(), system().columns);
    lane.kernels().fill(x, 0);
    lane.kernels().fill(x.column_range(distribution_.columns.local(distribution_.n), x.columns),
                        -1);
    substitution_.solve(Triangle::upper, system(), x.data);
  });
  lane.stream().synchronize();
}

template <class T>
LuProfile Lu<T>::take_profile() {
  LuProfile profile = schedule_.take_profile();
  profile.pivot = factorizer_.transfers();
  profile.swap = row_exchange_.transfers();
  profile.swap += panel_exchange_.transfers();
  profile.solve = substitution_.transfers();
  return profile;
}

template class Lu<double>;

}  // namespace assay::dense
