#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "benchmarks/hpcg/geometry.hpp"

namespace assay::hpcg {

/// A multicolour ordering of a subdomain. Point (x, y, z) has class (x & 1) + 2 (y & 1) + 4 (z mod
/// period). No two points of a class are neighbours, so a class is relaxed in parallel. A longer
/// period is closer to the natural order and converges better, but has more and smaller classes.
struct Ordering {
  int period = 2;  ///< Must be even.
  /// The classes in forward-sweep order. A colour is an index into this list.
  std::vector<int> classes;
};

/// The order of the four (x, y) parities within a z-plane.
using Parities = std::array<int, 4>;

/// An ordering with four colours per z-plane. It goes up through the planes of each period from z
/// mod period = `first_plane`. The plane that it relaxes last separates two slabs of planes.
inline Ordering slab_ordering(int period, int first_plane, const Parities& in_even_planes,
                              const Parities& in_odd_planes) {
  Ordering ordering{.period = period, .classes = {}};
  for (int step = 0; step < period; ++step) {
    const int z = (first_plane + step) % period;
    for (const int parity : z % 2 == 0 ? in_even_planes : in_odd_planes) {
      ordering.classes.push_back(parity + 4 * z);
    }
  }
  return ordering;
}

/// The usual slab ordering. Coarse points come last in their plane. If they came first, the
/// backward sweep would relax them last, and leave little of their residual for the coarse level to
/// work on.
inline Ordering plane_ordering(int period) {
  return slab_ordering(period, 1, {3, 1, 2, 0}, {3, 1, 2, 0});
}

/// The ordering with the fewest colours for a 27-point stencil. The coarse points come last.
inline Ordering eight_colours() { return {.period = 2, .classes = {7, 3, 5, 6, 1, 2, 4, 0}}; }

/// A backend's choice of storage layout for one level.
struct Storage {
  Ordering ordering;
  int slice_rows = 0;
  /// If true, rows are stored plane by plane, so that a thread's rows share pages. Otherwise they
  /// are stored colour by colour.
  bool plane_major = false;
  /// If true, each of the three row parts is stored contiguously, so that a sweep reads without
  /// gaps. Otherwise a slice holds all three parts.
  bool parts_apart = false;
};

/// The three parts of a row's off-diagonal entries, halo columns excluded. An entry's part depends
/// on when the forward sweep relaxes its column.
namespace part {
constexpr int lower = 0;         ///< L: the column is relaxed before the row.
constexpr int upper_coarse = 1;  ///< Uc: after the row, and the column is a coarse point.
constexpr int upper_fine = 2;    ///< Uf: after the row, and the column is not a coarse point.
constexpr int count = 3;
}  // namespace part

/// 2 * colour, plus 1 if the colour's points are also points of the next coarser level.
using Tag = std::uint16_t;
constexpr Tag make_tag(int colour, bool coarse) {
  return static_cast<Tag>(2 * colour + (coarse ? 1 : 0));
}

/// Consecutive stored rows of one colour, in sliced ELLPACK form: within a slice, the k-th entries
/// of all rows are contiguous. Short rows and the last slice are padded with zeros.
struct Segment {
  int first_row = 0;
  int rows = 0;  ///< Padding excluded.
  int slices = 0;
  Tag tag = 0;
  /// The segment's i-th row is the point first + (2, 2, period) * grid_position(extent, i).
  Triple first{};
  Triple extent{};
  std::array<int, part::count> width{};
  /// Where each part starts in the first slice.
  std::array<std::int64_t, part::count> offset{};
  std::array<int, part::count> stride{};  ///< Each part's distance from one slice to the next.

  constexpr int colour() const { return tag / 2; }
  constexpr bool is_coarse() const { return tag % 2 == 1; }
};

/// Where every row and entry of a level is stored.
struct SliceLayout {
  int slice_rows = 0;
  int period = 0;
  int last_plane = 0;  ///< The z mod period of the ordering's last class.
  int rows = 0;        ///< Padding included.
  std::int64_t entries = 0;
  std::vector<Segment> segments;  ///< In storage order.
  /// The segments of each non-empty colour, in sweep order.
  std::vector<std::vector<Segment>> colours;
};

/// The rows of a slice on a GPU. A backend may take more on large levels.
constexpr int gpu_slice_rows = 128;

SliceLayout make_layout(const Subdomain& subdomain, const Storage& storage);

}  // namespace assay::hpcg
