#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "benchmarks/dense/distribution.hpp"
#include "platform/device/buffer.hpp"

// Netlib HPL's matrix: entry (i, j) comes from state 1 + i + j n of a linear congruential sequence
// modulo 2^64, which starts at 100.

namespace assay::dense {

/// The affine map that advances the linear congruential sequence by several steps at once.
struct Jump {
  std::uint64_t factor = 1;
  std::uint64_t increment = 0;

  constexpr std::uint64_t operator()(std::uint64_t state) const {
    return factor * state + increment;
  }
};

Jump jump(std::uint64_t steps);

/// Converts a state of the sequence to a matrix entry, 0.5 - state / 2^64. AVX2 cannot convert a
/// 64-bit integer to a double, so each 32-bit half is converted exactly, as the low mantissa bits
/// of a power of two. Their sum rounds as a direct conversion would.
constexpr double entry_of(std::uint64_t state) {
  const auto below = [](double power, std::uint64_t bits) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(power) | bits) - power;
  };
  return 0.5 - (below(0x1p20, state >> 32) + below(0x1p-12, state & 0xffffffff));
}

/// Entry (i, j) of Netlib's system of order n, by global indices.
double entry(std::int64_t n, std::int64_t i, std::int64_t j);

/// How a matrix differs from Netlib's.
struct Variant {
  /// The diagonal entry of each local row. If the vector is empty, the diagonal is Netlib's.
  std::vector<double> diagonal;
  /// If beta is not 0, the off-diagonal entries are those of L U. Both factors have a unit
  /// diagonal, L has -alpha below it, and U has -beta above it.
  double alpha = 0;
  double beta = 0;
};

/// Computes a rank's matrix entries from their local indices. Kernels take it by value.
struct Entries {
  struct Row {
    std::uint64_t state;
    double diagonal;
    int global;
  };
  struct Column {
    Jump jump;
    int global;
  };

  const Row* rows;
  const Column* columns;
  double alpha;
  double beta;

  constexpr bool is_random() const { return beta == 0; }
  constexpr double at(const Row& row, const Column& column) const {
    if (row.global == column.global) return row.diagonal;
    if (is_random()) return entry_of(column.jump(row.state));
    return row.global < column.global ? alpha * beta * row.global - beta
                                      : alpha * beta * column.global - alpha;
  }
  constexpr double operator()(std::int64_t i, std::int64_t j) const {
    return at(rows[i], columns[j]);
  }
};

/// Owns the row and column tables that Entries points to.
class Generator {
 public:
  Generator(Device& device, const Distribution& distribution, const Variant& variant = {});
  Entries entries() const { return {rows_.data(), columns_.data(), alpha_, beta_}; }

 private:
  Buffer<Entries::Row> rows_;
  Buffer<Entries::Column> columns_;
  double alpha_;
  double beta_;
};

/// This rank's rows of the right-hand side b, which is column n of the system.
std::vector<double> right_side(const Distribution& distribution);

}  // namespace assay::dense
