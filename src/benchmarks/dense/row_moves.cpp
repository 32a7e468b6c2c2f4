#include "benchmarks/dense/row_moves.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>

namespace assay::dense {
namespace {

/// A sparse permutation, which stores only the entries that have been accessed.
class Permutation {
 public:
  std::int64_t& operator[](std::int64_t i) { return values_.try_emplace(i, i).first->second; }

 private:
  std::unordered_map<std::int64_t, std::int64_t> values_;
};

/// A global row, and the position in the top block that it is swapped with.
struct RowSwap {
  std::int64_t row;
  int place;
};

/// Sorts the swaps by the rank that owns the row, and fills the lists of RowMoves from them. The
/// rows of `unsent_rank` come last, and belong to no rank's share.
void list_by_owner(std::vector<RowSwap> swaps, const Axis& rows, int first_row,
                   std::optional<int> unsent_rank, std::vector<int>& starts,
                   std::vector<int>& places, std::vector<int>& mine) {
  const auto share = [&](const RowSwap& swap) {
    const int owner = rows.owner(swap.row);
    return owner == unsent_rank ? rows.ranks : owner;
  };
  std::stable_sort(swaps.begin(), swaps.end(),
                   [&](const RowSwap& a, const RowSwap& b) { return share(a) < share(b); });
  starts.assign(rows.ranks + 1, 0);
  for (const RowSwap& swap : swaps) {
    if (share(swap) < rows.ranks) ++starts[share(swap) + 1];
    places.push_back(swap.place);
    if (rows.owns(swap.row)) mine.push_back(rows.local(swap.row) - first_row);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

}  // namespace

RowMoves plan_row_moves(const Distribution& distribution, std::int64_t start,
                        const std::vector<std::int64_t>& pivots) {
  const int width = static_cast<int>(pivots.size());
  RowMoves moves;
  moves.top_owner = distribution.rows.owner(start);
  Permutation row_at;
  Permutation place_of;
  for (int t = 0; t < width; ++t) {
    const std::int64_t here = start + t;
    // Faulty hardware may report any row as a pivot, which must not cause an out-of-bounds copy.
    const bool is_usable =
        pivots[t] >= start && pivots[t] < distribution.n && place_of[pivots[t]] >= here;
    const std::int64_t there = is_usable ? place_of[pivots[t]] : here;
    moves.swaps.push_back(there);
    std::swap(row_at[here], row_at[there]);
    place_of[row_at[here]] = here;
    place_of[row_at[there]] = there;
  }

  std::vector<RowSwap> arrivals;
  std::vector<RowSwap> departures;
  for (int t = 0; t < width; ++t) {
    arrivals.push_back({row_at[start + t], t});
    if (place_of[start + t] >= start + width) departures.push_back({place_of[start + t], t});
  }
  const int first_row = distribution.rows.local(start);
  list_by_owner(std::move(arrivals), distribution.rows, first_row, std::nullopt, moves.pivot_starts,
                moves.pivot_places, moves.my_pivots);
  list_by_owner(std::move(departures), distribution.rows, first_row, moves.top_owner,
                moves.displaced_starts, moves.displaced, moves.my_vacancies);
  return moves;
}

RowMoves plan_pivot_gather(const Distribution& distribution, std::int64_t start,
                           const std::vector<std::int64_t>& pivots) {
  std::vector<RowSwap> arrivals;
  for (int t = 0; t < std::ssize(pivots); ++t) {
    if (pivots[t] >= start && pivots[t] < distribution.n) arrivals.push_back({pivots[t], t});
  }
  RowMoves moves;
  list_by_owner(std::move(arrivals), distribution.rows, distribution.rows.local(start),
                std::nullopt, moves.pivot_starts, moves.pivot_places, moves.my_pivots);
  return moves;
}

}  // namespace assay::dense
