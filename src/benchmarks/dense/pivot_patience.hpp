#pragma once

#include <algorithm>

namespace assay::dense {

/// How long a GPU's sub-panel kernel keeps waiting for a pivot all-reduce before it suspends.
///
/// A suspended kernel frees its SMs for the trailing update, and its relaunch must wait to get them
/// back. That makes the rank late for the next column. With any fixed limit, relaunches that
/// outlast the limit would therefore make the ranks suspend each other on every column.
///
/// So the limit is twice the longest wait of the current panel. A wait that causes a suspension
/// more than doubles the limit. If no wait exceeds W, a rank then suspends at most 1 + log2(W /
/// min_s) times in a panel, however wide the panel is and however long a relaunch takes.
class PivotPatience {
 public:
  /// A launch beside a DGEMM waits for up to one of its tiles, which takes about 0.2 ms on an H100.
  static constexpr double min_s = 1e-3;

  /// Ranks may reach a panel at very different times, and should not hold SMs meanwhile.
  void begin_panel() { limit_s_ = min_s; }
  void note_wait(double wait_s) { limit_s_ = std::max(limit_s_, 2 * wait_s); }
  double limit_s() const { return limit_s_; }

 private:
  double limit_s_ = min_s;
};

}  // namespace assay::dense
