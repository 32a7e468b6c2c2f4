#pragma once

#include <algorithm>

namespace assay {

/// How many of `count` items a thread owns, if they are dealt out cyclically.
constexpr int cyclic_share(int count, int thread, int threads) {
  return (count + threads - 1 - thread) / threads;
}

/// Deals a matrix's rows to threads, cyclically in bands. A thread first touches its bands, so that
/// they lie on its NUMA node, and it takes the same bands first in every trailing update. The bands
/// count from the last row upwards, so a row keeps its thread while the trailing matrix shrinks.
struct RowBands {
  int rows;
  int threads;
  int height;

  constexpr int count() const { return (rows + height - 1) / height; }
  constexpr int count_of(int thread) const { return cyclic_share(count(), thread, threads); }
  /// The number of a thread's band, for an index below count_of(thread).
  constexpr int band(int thread, int index) const { return thread + index * threads; }
  constexpr int top(int band) const { return std::max(0, bottom(band) - height); }
  constexpr int bottom(int band) const { return rows - band * height; }
};

}  // namespace assay
