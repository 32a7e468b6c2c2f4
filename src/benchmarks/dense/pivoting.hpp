#pragma once

#include <array>
#include <functional>
#include <memory>

#include "benchmarks/dense/distribution.hpp"
#include "benchmarks/dense/matrix.hpp"
#include "platform/comm/host_channel.hpp"
#include "platform/device/kernel_factory.hpp"

namespace assay::dense {

/// Stands for a pivot's row when only zeros and NaNs remain in the column.
constexpr std::int64_t no_pivot = -1;

/// The base case of the recursive panel factorisation: the panel's columns [begin, end), which are
/// eliminated one by one with partial pivoting.
///
/// Rows are not swapped here. Each pivot's whole row is copied to `pivot_rows` and zeroed in
/// `local_panel`, where it stays zero and so is never chosen again.
///
/// If PanelFactorizer divides a panel into strips, then "the panel" here is one strip: the rows
/// hold only that strip's columns, and column indices count from its first.
template <class T>
struct SubPanel {
  Matrix<T> local_panel;  ///< This rank's rows of the panel, column-major.
  /// Output, row-major: the pivot row of each column, or zeros if another rank owns that row.
  Matrix<T> pivot_rows;
  std::int64_t* pivots;  ///< Output: each pivot's global row, indexed by panel column.
  Axis rows;
  int first_row;  ///< The local index of local_panel's first row.
  int begin;
  int end;

  constexpr int width() const { return end - begin; }
  constexpr std::int64_t global_row(int i) const { return rows.global(first_row + i); }
  /// The index of a global row in `local_panel`, or -1 if this rank does not own the row.
  constexpr int row_in_panel(std::int64_t global) const {
    return global != no_pivot && rows.owns(global) ? rows.local(global) - first_row : -1;
  }
};

constexpr int max_sub_panel_width = 32;

/// A rank's candidate for the pivot row of one column.
template <class T>
struct PivotCandidate {
  /// The row's magnitude in the pivot column, and its global index.
  MaxLoc maxloc{0, no_pivot};
  /// The row's values from the pivot column to the end of the sub-panel.
  std::array<T, max_sub_panel_width> values{};
};

/// A MAXLOC all-reduce that replaces this rank's candidate with the best one. Collective over a
/// process column, and blocking.
template <class T>
using PivotAllReduce = std::function<void(PivotCandidate<T>&)>;

/// Factors sub-panels with partial pivoting, on the stream given at creation.
template <class T>
class Pivoting {
 public:
  virtual ~Pivoting() = default;

  /// Says that no trailing update can run beside a panel, so the panel may take the whole device.
  virtual void use_whole_device() {}
  /// Says that other ranks use this device too, so a kernel that waits for them must soon make way.
  virtual void share_device() {}
  /// How often a kernel has stopped to wait for a late pivot all-reduce, and was launched again.
  virtual std::int64_t suspensions() const { return 0; }
  /// The fastest sub-panel width for this many local rows. Any narrower width also works. Throws
  /// EnvironmentError if there are too many rows.
  virtual int sub_panel_width(int rows, bool has_all_reduce) const = 0;
  /// The fastest width of a panel's strips with several process rows. It must be the same on all
  /// ranks.
  virtual int strip_width(int panel_width) const { return panel_width; }
  /// Precedes each panel's first sub-panel.
  virtual void begin_panel() {}
  /// If `all_reduce` is empty, no other rank has rows, and the work is queued. Otherwise the call
  /// blocks and runs one all-reduce per column, and `pivot_rows` may be staging memory.
  virtual void factor_sub_panel(const SubPanel<T>& sub_panel,
                                const PivotAllReduce<T>& all_reduce) = 0;
};

using PivotingFactory = std::function<std::unique_ptr<Pivoting<double>>(Device&, Stream&)>;

inline constexpr KernelFactory<Pivoting<double>, Stream&> make_pivoting{"dense_pivoting",
                                                                        Library::dense};

}  // namespace assay::dense
