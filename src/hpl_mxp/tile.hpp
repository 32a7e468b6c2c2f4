#pragma once

#include "hpl_mxp/kernels.hpp"

// Kernels::factor_tile makes L, U and both inverses in one pass, with one array S of sums that
// starts as zeros. Step k takes column k and row k of A - S, with A counted as 0 before the
// diagonal, and divides the column by the pivot. They are then:
//
//   column: inv(U) above the diagonal, 1 / pivot on it, L below
//   row:    inv(L) before the diagonal, 1 on it, U after
//
// It clears both lines of S, and adds their outer product to all of S. The sums stay apart from A
// because many small updates, each rounded at A's magnitude, would lose digits.

namespace assay::hpl_mxp {

/// Stores entry i of step k's column.
constexpr void store_column_entry(const Square& tile, int k, int i, float value) {
  *(i > k ? tile.factors : tile.upper_inverse).at(i, k) = value;
}

/// Stores entry j of step k's row.
constexpr void store_row_entry(const Square& tile, int k, int j, float value, float pivot) {
  *(j > k ? tile.factors : tile.lower_inverse).at(k, j) = value;
  if (j == k) *tile.factors.at(k, k) = pivot;
}

}  // namespace assay::hpl_mxp
