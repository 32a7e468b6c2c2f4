#pragma once

#include "hpcg/tuned/sliced.hpp"

// From the generated matrix to the tuned format, row by row, for both backends. Columns and values
// are copied from the source. The rows' colours and order, and the widths of their parts, come from
// the stencil's geometry and not from the matrix's graph, as the record discloses.
// Each function must have run on all rows before the next starts.

namespace assay::hpcg {

constexpr Triple point_of(const Segment& segment, int period, int i) {
  const Triple step = grid_position(segment.extent, i);
  return {segment.first[0] + 2 * step[0], segment.first[1] + 2 * step[1],
          segment.first[2] + period * step[2]};
}

/// Notes where a segment's i-th row is stored.
constexpr void number_row(const Sliced& a, const Segment& segment, const Box& box, int i) {
  if (i >= segment.rows) return;
  const int natural = box.row(point_of(segment, a.period, i));
  a.position[natural] = segment.first_row + i;
  a.tags[natural] = segment.tag;
}

/// Copies a segment's i-th row, or makes it a row of the identity if it is padding.
constexpr void convert_row(const Sliced& a, const Segment& segment, const Box& box,
                           const Csr& source, const int* coarse_position, int i) {
  const int row = segment.first_row + i;
  std::array<int, part::count> filled{};
  const auto append = [&, slice = std::int64_t{i / a.slice_rows}, lane = i % a.slice_rows](
                          int p, int column, double value) {
    const std::int64_t at =
        segment.offset[p] + slice * segment.stride[p] + (filled[p]++ * a.slice_rows + lane);
    a.columns[at] = column;
    a.values[at] = value;
  };
  a.diagonal[row] = 1;
  a.coarse_rows[row] = -1;
  if (i < segment.rows) {
    const Triple p = point_of(segment, a.period, i);
    const int natural = box.row(p);
    a.diagonal[row] = source.diagonal[natural];
    if (segment.is_coarse() && coarse_position != nullptr) {
      a.coarse_rows[row] =
          coarse_position[p[0] / 2 + box.size[0] / 2 * (p[1] / 2 + box.size[1] / 2 * (p[2] / 2))];
    }
    const std::int64_t end = source.offsets[natural + 1];
    for (std::int64_t k = source.offsets[natural]; k < end; ++k) {
      const int j = source.columns[k];
      if (j == natural || j >= source.rows) continue;
      append(part_of(segment.tag, a.tags[j]), a.position[j], source.values[k]);
    }
  }
  // Padding points at the row itself, which no other thread writes.
  for (int p = 0; p < part::count; ++p) {
    while (filled[p] < segment.width[p]) append(p, row, 0);
  }
}

/// Copies the halo entries of the i-th boundary row.
constexpr void convert_boundary_row(const Sliced& a, const Csr& source, int i) {
  const Boundary& h = a.boundary;
  const int natural = h.rows[i];
  h.rows[i] = a.position[natural];
  std::int64_t next = h.offsets[i];
  for (std::int64_t k = source.offsets[natural]; k < source.offsets[natural + 1]; ++k) {
    if (source.columns[k] < source.rows) continue;
    h.columns[next] = source.columns[k] - source.rows + a.rows;
    h.values[next++] = source.values[k];
  }
}

}  // namespace assay::hpcg
