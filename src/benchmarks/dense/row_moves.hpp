#pragma once

#include <cstdint>
#include <vector>

#include "benchmarks/dense/distribution.hpp"

namespace assay::dense {

/// The net effect of a panel's row swaps, for one rank of a process column.
///
/// The pivot rows move to the panel's top block. The rows displaced from the top block fill the
/// vacated rows, exactly as LAPACK's sequence of single swaps would leave them.
struct RowMoves {
  /// The swaps in LAPACK's form: swap t exchanges global rows `start + t` and swaps[t].
  std::vector<std::int64_t> swaps;
  int top_owner = 0;

  // Messages hold rows sorted by the rank that sends (pivots) or receives (displaced rows) them.
  // Rank r's rows begin at starts[r]. Displaced rows that stay with the top block's owner need no
  // message, so they follow displaced_starts.back(), and that rank's share is empty.
  std::vector<int> pivot_starts;
  std::vector<int> displaced_starts;

  // my_pivots and my_vacancies are local rows, counted from this rank's first row of the panel.
  std::vector<int> my_pivots;
  std::vector<int> pivot_places;  ///< Each pivot row's destination in the top block.
  std::vector<int> displaced;     ///< Each displaced row's origin in the top block.
  std::vector<int> my_vacancies;
};

/// `pivots` are the global pivot rows of the panel that begins at `start`, numbered as before any
/// of its swaps. A column with no_pivot causes no swap.
RowMoves plan_row_moves(const Distribution& distribution, std::int64_t start,
                        const std::vector<std::int64_t>& pivots);

/// The moves that only gather some of that panel's pivot rows, each to its place in `pivots`. They
/// displace no row, and leave out a column with no_pivot.
RowMoves plan_pivot_gather(const Distribution& distribution, std::int64_t start,
                           const std::vector<std::int64_t>& pivots);

}  // namespace assay::dense
