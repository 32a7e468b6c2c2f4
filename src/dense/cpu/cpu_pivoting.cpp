#include <algorithm>
#include <vector>

#include "dense/cpu/cpu_kernels.hpp"
#include "dense/cpu/eliminate.hpp"
#include "dense/cpu/share.hpp"

namespace assay::dense {
namespace {

template <class T>
class CpuPivoting final : public Pivoting<T> {
 public:
  int leaf_width() const override { return 8; }

  void pivot_step(const Leaf<T>& leaf, int j, Offer<T> offer) override {
    const Matrix<T>& tall = leaf.tall;
    if (j > leaf.begin) accept(leaf, j - 1, offer);
    const T* const pivot_row = j > leaf.begin ? leaf.top.at(j - 1, j - 1) : nullptr;
    const T reciprocal = pivot_row != nullptr && *pivot_row != 0 ? 1 / *pivot_row : 0;
    std::fill(bids_.begin(), bids_.end(), Bid{0, no_pivot});
    share(tall.rows, tall.rows >= 2048, [&](int begin, int end) {
      const Matrix<T> mine = tall.row_range(begin, end);
      const Bid bid = pivot_row != nullptr
                          ? eliminate(mine.column_range(j - 1, leaf.end), reciprocal, pivot_row)
                          : find_largest(mine.at(0, j), mine.rows);
      if (bid.key > 0) bids_[omp_get_thread_num()] = {bid.key, begin + bid.index};
    });
    if (j == leaf.end) return;

    const Bid best = *std::min_element(bids_.begin(), bids_.end(),
                                       [](const Bid& a, const Bid& b) { return a.beats(b); });
    const auto row = static_cast<int>(best.index);
    *offer.bid = {best.key, row != no_pivot ? leaf.global_row(row) : no_pivot};
    for (int c = 0; c < tall.columns; ++c) {
      offer.values()[c] = row != no_pivot ? *tall.at(row, c) : 0;
    }
  }

 private:
  static void accept(const Leaf<T>& leaf, int j, Offer<T> offer) {
    leaf.pivots[j] = offer.bid->index;
    std::copy_n(offer.values(), leaf.top.columns, leaf.top.at(j, 0));
    const int row = leaf.row_in_tall(offer.bid->index);
    for (int c = 0; row >= 0 && c < leaf.tall.columns; ++c) *leaf.tall.at(row, c) = 0;
  }

  std::vector<Bid> bids_ = std::vector<Bid>(omp_get_max_threads());
};

}  // namespace

std::unique_ptr<Pivoting<double>> make_cpu_pivoting() {
  return std::make_unique<CpuPivoting<double>>();
}

extern "C" const decltype(make_pivoting)::Factory assay_cpu_dense_pivoting =
    [](Device& /*device*/, Stream& /*stream*/) -> decltype(make_pivoting)::Made {
  return make_cpu_pivoting();
};

}  // namespace assay::dense
