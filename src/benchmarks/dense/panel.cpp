#include "benchmarks/dense/panel.hpp"

namespace assay::dense {

template <class T>
Panel<T>::Panel(Device& device, const Distribution& distribution, MatrixKernels<T>& kernels)
    : moves(device, distribution.width(0)),
      distribution_(distribution),
      memory_(device, max_bytes(distribution)) {
  // Zero the buffer, as its padding is broadcast too, and a CPU's pages should be mapped before the
  // timed solve.
  kernels.fill(message_as_rows(), 0);
}

template <class T>
typename Panel<T>::Offsets Panel<T>::offsets(const Distribution& distribution, std::int64_t step) {
  constexpr std::int64_t value_bytes = sizeof(T);
  const int width = distribution.width(step);
  const int rows = distribution.local_rows() - distribution.rows.local(distribution.start(step));
  const std::int64_t top = padded(width) * std::int64_t{sizeof(std::int64_t)};
  const std::int64_t local_panel = top + width * padded(width) * value_bytes;
  return {top, local_panel, local_panel + width * padded(rows) * value_bytes};
}

template class Panel<double>;

}  // namespace assay::dense
