#pragma once

#include <vector>

#include "benchmarks/dense/panel.hpp"
#include "benchmarks/dense/pivoting.hpp"
#include "benchmarks/dense/step_sequence.hpp"

namespace assay::dense {

/// Recursive LU of a panel with partial pivoting. Collective over a process column, and queued on
/// one stream.
///
/// Every rank needs the whole pivot rows. With several process rows, the hosts exchange them after
/// each sub-panel, which is slow for a GPU's wide panels. Those are therefore factored in *strips*
/// of columns: the hosts exchange only the values within the strip, and the transport gathers the
/// other values when the strip ends.
template <class T>
class PanelFactorizer {
 public:
  /// `exchange` must be on the same stream.
  PanelFactorizer(Device& device, Transport& transport, const Communicator& column,
                  TimedStream<T>& stream, RowExchange<T>& exchange,
                  std::unique_ptr<Pivoting<T>> pivoting, const Distribution& distribution,
                  Event& updated);

  /// Factors the columns in local_panel() into pivots(), top() and the multipliers. No row is
  /// swapped yet.
  void factor(const Panel<T>& panel);
  Pivoting<T>& pivoting() const { return *pivoting_; }
  Transfers transfers() const { return transfers_; }

 private:
  /// Halves the columns until they are at most `leaf_width` wide, and calls `factor_leaf` on those.
  void factor_columns(const Panel<T>& panel, Columns columns, int leaf_width,
                      const std::function<void(Columns)>& factor_leaf);
  void factor_sub_panel(const Panel<T>& panel, Columns strip, Columns columns);
  void gather_beside_strip(const Panel<T>& panel, Columns strip);

  Communicator column_;
  Distribution distribution_;
  TimedStream<T>& stream_;
  RowExchange<T>& exchange_;
  std::unique_ptr<Pivoting<T>> pivoting_;
  Event& updated_;
  /// Carries the pivot all-reduces, which run on the host so that they need no kernel. Null if the
  /// process column has a single rank.
  std::unique_ptr<HostChannel> channel_;
  int strip_width_;
  Buffer<T> pivot_rows_;
  std::vector<std::int64_t> strip_pivots_;
  DeviceMoves strip_moves_;
  Buffer<T> zero_row_;
  Transfers transfers_;
};

}  // namespace assay::dense
