#include "benchmarks/dense/panel_factorizer.hpp"

#include <algorithm>
#include <span>

namespace assay::dense {

template <class T>
PanelFactorizer<T>::PanelFactorizer(Device& device, Transport& transport,
                                    const Communicator& column, TimedStream<T>& stream,
                                    RowExchange<T>& exchange, std::unique_ptr<Pivoting<T>> pivoting,
                                    const Distribution& distribution, Event& updated)
    : column_(column),
      distribution_(distribution),
      stream_(stream),
      exchange_(exchange),
      pivoting_(std::move(pivoting)),
      updated_(updated),
      channel_(transport.open_host_channel(column)),
      strip_width_(channel_ ? pivoting_->strip_width(distribution.width(0))
                            : distribution.width(0)),
      pivot_rows_(device, channel_ ? max_sub_panel_width * strip_width_ : 0, Memory::staging),
      strip_moves_(device, strip_width_),
      zero_row_(device, std::vector<T>(distribution.width(0))) {}

template <class T>
void PanelFactorizer<T>::factor(const Panel<T>& panel) {
  const int own_width = pivoting_->sub_panel_width(panel.local_panel().rows, channel_ != nullptr);
  const auto sub_panel_width = static_cast<int>(column_.min(own_width));
  const double before_s = transfers_.time_s;
  pivoting_->begin_panel();
  factor_columns(panel, {0, panel.width()}, strip_width_, [&](Columns strip) {
    strip_pivots_.clear();
    factor_columns(panel, strip, sub_panel_width,
                   [&](Columns columns) { factor_sub_panel(panel, strip, columns); });
    if (panel.width() > strip_width_) gather_beside_strip(panel, strip);
  });
  if (channel_) transfers_.exposed_s += std::min(transfers_.time_s - before_s, updated_.age_s());
}

template <class T>
void PanelFactorizer<T>::factor_columns(const Panel<T>& panel, Columns columns, int leaf_width,
                                        const std::function<void(Columns)>& factor_leaf) {
  const auto [begin, end] = columns;
  if (end - begin <= leaf_width) return factor_leaf(columns);
  const int leaves = (end - begin + leaf_width - 1) / leaf_width;
  const int middle = begin + leaves / 2 * leaf_width;
  factor_columns(panel, {begin, middle}, leaf_width, factor_leaf);

  const Matrix<T> pivot_rows = panel.top().row_range(begin, middle);
  const Matrix<T> u = pivot_rows.column_range(middle, end);
  stream_.kernels().solve_unit_lower(pivot_rows.column_range(begin, middle), u);
  stream_.kernels().subtract_gemm(panel.local_panel().column_range(middle, end),
                                  panel.local_panel().column_range(begin, middle), u);
  factor_columns(panel, {middle, end}, leaf_width, factor_leaf);
}

template <class T>
void PanelFactorizer<T>::factor_sub_panel(const Panel<T>& panel, Columns strip, Columns columns) {
  const Matrix<T> top =
      panel.top().row_range(columns.begin, columns.end).column_range(strip.begin, strip.end);
  SubPanel<T> sub_panel{.local_panel = panel.local_panel().column_range(strip.begin, strip.end),
                        .pivot_rows = top,
                        .pivots = panel.pivots() + strip.begin,
                        .rows = distribution_.rows,
                        .first_row = panel.first_row(),
                        .begin = columns.begin - strip.begin,
                        .end = columns.end - strip.begin};
  if (!channel_) {
    pivoting_->factor_sub_panel(sub_panel, {});
    return;
  }
  double time_s = 0;
  sub_panel.pivot_rows = {pivot_rows_.data(), top.rows, top.columns, top.columns};
  pivoting_->factor_sub_panel(sub_panel, [&](PivotCandidate<T>& candidate) {
    const Stopwatch clock;
    channel_->all_reduce_maxloc(&candidate, sizeof(candidate));
    time_s += clock.elapsed_s();
    strip_pivots_.push_back(candidate.maxloc.index);
  });
  // Each pivot row is zero on all ranks but its owner, so the sum is exact.
  const std::span<T> rows(pivot_rows_.data(), top.rows * top.columns);
  const Stopwatch clock;
  channel_->sum(rows);
  time_s += clock.elapsed_s();
  stream_.kernels().copy(sub_panel.pivot_rows, top);
  transfers_ +=
      {time_s, 0, top.rows + 1,
       static_cast<std::int64_t>(top.rows * sizeof(PivotCandidate<T>) + rows.size_bytes())};
}

/// Does for the panel's other columns what the sub-panels did within the strip: it copies the pivot
/// rows to the top block, and zeroes them in the local panel.
template <class T>
void PanelFactorizer<T>::gather_beside_strip(const Panel<T>& panel, Columns strip) {
  strip_moves_.set(plan_pivot_gather(distribution_, panel.start(), strip_pivots_), stream_.raw());
  const auto own_pivots = static_cast<int>(strip_moves_.host().my_pivots.size());
  for (const auto [begin, end] : {Columns{0, strip.begin}, Columns{strip.end, panel.width()}}) {
    if (begin == end) continue;
    const Matrix<T> local = panel.local_panel().column_range(begin, end);
    const Matrix<T> top = panel.top().row_range(strip.begin, strip.end).column_range(begin, end);
    // A column of a singular matrix may have no pivot row.
    if (std::ssize(strip_moves_.host().pivot_places) < top.rows) stream_.kernels().fill(top, 0);
    exchange_.gather_pivots(strip_moves_, local, top);
    const Matrix<T> zeros{zero_row_.data(), own_pivots, local.columns, 0};
    stream_.kernels().copy_rows(zeros, nullptr, local, strip_moves_.my_pivots(), own_pivots);
  }
}

template class PanelFactorizer<double>;

}  // namespace assay::dense
