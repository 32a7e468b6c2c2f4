#pragma once

#include <array>
#include <functional>

#include "dense/panel.hpp"
#include "dense/schedule.hpp"
#include "dense/triangular.hpp"

namespace assay::dense {

/// A distributed system [A b], and its solution by LU with partial pivoting.
///
/// A is row-major, so that swaps move contiguous rows, and panels are column-major, so that the
/// pivot search does. That also makes the update the BLAS's "NT" product, the fastest on a GPU.
/// b is eliminated along with A, so L is not kept below the top blocks.
template <class T>
class Lu final : private Steps<T> {
 public:
  /// Called after each step with its moves, and the columns eliminated so far.
  using Observer = std::function<void(const RowMoves&, std::int64_t)>;

  /// Local.
  Lu(Device& device, Transport& transport, const Grid& grid, const Distribution& distribution,
     const KernelFactory<T>& factory = make_kernels<T>,
     const PivotingFactory& pivoting = make_pivoting);
  /// The most that any rank of such a grid needs.
  static LuBytes bytes(std::int64_t n, std::int64_t nb, GridShape shape);

  /// This rank's part. Writes to it must have finished before factor().
  const Matrix<T>& system() const { return a_.view(); }
  /// This rank's columns of x, after solve().
  const T* solution() const { return x_.data(); }

  /// Collective and blocking, as is solve().
  void factor(const Observer& observer);
  void solve();
  /// Local and blocking. Once only.
  LuProfile take_profile();

 private:
  Panel<T>& panel_of(std::int64_t step) {
    panels_[step % 2].move_to(step);
    return panels_[step % 2];
  }

  void factor_panel(std::int64_t step) override;
  Message panel_message(std::int64_t step) override;
  void receive_panel(std::int64_t step) override;
  void prepare_rows(std::int64_t step, Columns columns) override;
  void multiply(Lane<T>& lane, std::int64_t step, Columns columns) override;
  void read_pivots(Panel<T>& panel);

  Distribution distribution_;
  OwnedMatrix<T> a_;
  OwnedMatrix<T> u_;  ///< A step's block row of U, on every rank of a process column.
  Buffer<T> x_;
  Schedule<T> schedule_;
  std::array<Panel<T>, 2> panels_;
  PanelFactorizer<T> factorizer_;
  RowExchange<T> panel_exchange_;
  RowExchange<T> row_exchange_;
  Substitution<T> substitution_;
};

}  // namespace assay::dense
