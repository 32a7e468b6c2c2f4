#pragma once

#include <functional>
#include <memory>

#include "comm/channel.hpp"
#include "dense/distribution.hpp"
#include "dense/matrix.hpp"
#include "device/part.hpp"

namespace assay::dense {

/// In place of a pivot's row, when a column has nothing left but zeros and NaNs.
constexpr std::int64_t no_pivot = -1;

/// Columns `begin` up to `end` of a panel, to be eliminated one by one with partial pivoting.
///
/// Rows are not swapped here. A pivot's whole row is copied to `top` and zeroed in `tall`, where it
/// stays zero and so is never chosen again.
template <class T>
struct Leaf {
  Matrix<T> tall;        ///< This rank's rows of the panel, column-major.
  Matrix<T> top;         ///< Row j is column j's pivot row. Row-major, and the same on all ranks.
  std::int64_t* pivots;  ///< Their global rows.
  Axis rows;
  int first_row;  ///< The local index of tall's first row.
  int begin;
  int end;

  constexpr std::int64_t global_row(int i) const { return rows.global(first_row + i); }
  /// Where a global row is in `tall`, or -1.
  constexpr int row_in_tall(std::int64_t global) const {
    return global != no_pivot && rows.owns(global) ? rows.local(global) - first_row : -1;
  }
};

/// A row offered as a column's pivot: its magnitude and global row, and then its values.
template <class T>
struct Offer {
  Bid* bid;
  constexpr T* values() const { return reinterpret_cast<T*>(bid + 1); }
};

/// The search for pivots. All is local, and queued on the stream given at creation.
template <class T>
class Pivoting {
 public:
  virtual ~Pivoting() = default;

  /// The widest leaf that pivot_step does well on. It must not depend on the rank.
  virtual int leaf_width() const = 0;
  /// Unless j is the leaf's begin, eliminates column j - 1 with the pivot in `offer`. Then, unless
  /// j is its end, offers this rank's best row for column j.
  virtual void pivot_step(const Leaf<T>& leaf, int j, Offer<T> offer) = 0;

  /// The widest leaf of so many rows that factor_leaf takes.
  virtual int lone_leaf_width(int /*rows*/) const { return leaf_width(); }
  /// All the steps of a leaf that no other rank has rows of. `offer` is scratch.
  virtual void factor_leaf(const Leaf<T>& leaf, Offer<T> offer) {
    for (int j = leaf.begin; j <= leaf.end; ++j) pivot_step(leaf, j, offer);
  }
};

using PivotingFactory = std::function<std::unique_ptr<Pivoting<double>>(Device&, Stream&)>;

inline constexpr Part<Pivoting<double>, Stream&> make_pivoting{"dense_pivoting", Library::dense};

}  // namespace assay::dense
