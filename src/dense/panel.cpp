#include "dense/panel.hpp"

namespace assay::dense {

template <class T>
Panel<T>::Panel(Device& device, const Distribution& distribution, MatrixKernels<T>& kernels)
    : moves(device, distribution.width(0)),
      distribution_(distribution),
      memory_(device, most_bytes(distribution)) {
  // The padding travels too, and a CPU's pages should be mapped before the clock starts.
  constexpr int line = Channel::broadcast_unit_bytes / sizeof(T);
  const auto lines = static_cast<int>(memory_.size() / Channel::broadcast_unit_bytes);
  kernels.fill({at(0), lines, line, line}, 0);
}

template <class T>
typename Panel<T>::Offsets Panel<T>::offsets(const Distribution& distribution, std::int64_t step) {
  constexpr std::int64_t value_bytes = sizeof(T);
  const int width = distribution.width(step);
  const int rows = distribution.local_rows() - distribution.rows.local(distribution.start(step));
  const std::int64_t top = padded(width) * std::int64_t{sizeof(std::int64_t)};
  const std::int64_t tall = top + width * padded(width) * value_bytes;
  return {top, tall, tall + width * padded(rows) * value_bytes};
}

template <class T>
PanelFactorizer<T>::PanelFactorizer(Device& device, Transport& transport,
                                    const Communicator& column, Lane<T>& lane,
                                    std::unique_ptr<Pivoting<T>> pivoting,
                                    const Distribution& distribution, Event& updated)
    : rows_(distribution.rows),
      kernels_(lane.kernels()),
      pivoting_(std::move(pivoting)),
      link_(device, transport, column, lane.stream(), offer_bytes(distribution.width(0)), updated),
      offer_(device, offer_bytes(distribution.width(0))) {}

template <class T>
void PanelFactorizer<T>::factor(const Panel<T>& panel) {
  const Matrix<T> tall = panel.tall();
  factor_columns({tall, panel.top(), panel.pivots(), rows_, panel.first_row(), 0, panel.width()},
                 link_.is_lone() ? pivoting_->lone_leaf_width(tall.rows) : pivoting_->leaf_width());
}

template <class T>
void PanelFactorizer<T>::factor_columns(Leaf<T> part, int leaf_width) {
  const int begin = part.begin;
  const int end = part.end;
  if (end - begin <= leaf_width) {
    factor_leaf(part);
    return;
  }
  const int leaves = (end - begin + leaf_width - 1) / leaf_width;
  const int middle = begin + leaves / 2 * leaf_width;
  part.end = middle;
  factor_columns(part, leaf_width);

  const Matrix<T> pivot_rows = part.top.row_range(begin, middle);
  const Matrix<T> u = pivot_rows.column_range(middle, end);
  kernels_.solve_unit_lower(pivot_rows.column_range(begin, middle), u);
  kernels_.subtract_product(part.tall.column_range(middle, end),
                            part.tall.column_range(begin, middle), u);
  part.begin = middle;
  part.end = end;
  factor_columns(part, leaf_width);
}

template <class T>
void PanelFactorizer<T>::factor_leaf(const Leaf<T>& leaf) {
  const Offer<T> offer{reinterpret_cast<Bid*>(offer_.data())};
  if (link_.is_lone()) {
    pivoting_->factor_leaf(leaf, offer);
    return;
  }
  const std::int64_t bytes = offer_bytes(leaf.top.columns);
  for (int j = leaf.begin; j < leaf.end; ++j) {
    pivoting_->pivot_step(leaf, j, offer);
    link_.use(bytes, [&](Channel& channel) { channel.keep_best(offer.bid, bytes); });
  }
  pivoting_->pivot_step(leaf, leaf.end, offer);
}

template class Panel<double>;
template class PanelFactorizer<double>;

}  // namespace assay::dense
