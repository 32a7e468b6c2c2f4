#pragma once

#include "benchmarks/hpl_mxp/kernels.hpp"
#include "platform/backend/cuda/runtime/launch.cuh"

// MixedKernels::factor_tile computes L, U and both inverses in one pass, with one accumulator S
// that starts as 0. Step k takes column k and row k of A - S, with A counted as 0 before the
// diagonal, and divides the column by the pivot. They are then:
//
//   column: inv(U) above the diagonal, 1 / pivot on it, L below
//   row:    inv(L) before the diagonal, 1 on it, U after
//
// The step then clears that column and row of S, and adds their outer product to all of S. S is
// kept apart from A because many small updates, each rounded at A's magnitude, would lose digits.
//
// The kernel applies this method twice. The outer steps take 16 columns and rows at once, and their
// pivot is a 16 x 16 block, which the inner steps factor and invert. The outer column is then
// multiplied by that block's inv(U), and the outer row by its inv(L).

namespace assay::hpl_mxp {

/// A 16 x 16 grid of threads holds the tile in registers, distributed cyclically in both
/// dimensions. Each thread thus has one entry of every 16 x 16 block.
constexpr int tile_side = 16;
constexpr int tile_depth = 8;
constexpr int gpu_tile_order = tile_side * tile_depth;
constexpr int tile_threads = tile_side * tile_side;

/// An outer step's column, or its row transposed. The padding avoids shared memory bank conflicts.
struct alignas(float4) Strip {
  float entries[gpu_tile_order][tile_side + 4];

  __device__ float4 four(int line, int first) const {
    return *reinterpret_cast<const float4*>(&entries[line][first]);
  }
};

__device__ inline float add_dot(float sum, const float4& a, const float4& b) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

struct TileMemory {
  Strip taken_column;
  Strip taken_row;
  Strip column;  ///< taken_column inv(U)
  Strip row;     ///< inv(L) taken_row
  /// An inner step's column and row. They are double-buffered, so that a step needs one barrier.
  float inner_column[2][tile_side];
  float inner_row[2][tile_side];
};

/// One thread's part of the work. A tile of a lower order is filled up with the identity.
///
/// Blocks are numbered by slots: slot 0 is the current outer step's block, and the later and then
/// the earlier blocks follow it. Every step thus runs the same code with constant indices, which
/// keeps S in registers. Code for each step would not fit the instruction cache, and would take
/// twice as long.
class ThreadTile {
 public:
  __device__ ThreadTile(const SquareBlock& tile, TileMemory& shared)
      : tile_(tile), shared_(shared) {}

  __device__ void factor() {
    load_values(0);
#pragma unroll 1
    for (int k = 0;; ++k) {
      const float pivot_entry = take();
      load_values(k + 1);
      factor_pivot_block(k, pivot_entry);
      __syncthreads();
      multiply_by_inverses(k);
      if ((k + 1) * tile_side >= tile_.order()) return;
      __syncthreads();
      add_outer_product();
      advance_slots();
    }
  }

 private:
  __device__ int row_of(int a) const { return a * tile_side + y_; }
  __device__ int column_of(int b) const { return b * tile_side + x_; }
  __device__ bool is_inside(int a, int b) const {
    return row_of(a) < tile_.order() && column_of(b) < tile_.order();
  }
  /// This thread's entry of block (a, b).
  __device__ float& entry(const Matrix& of, int a, int b) const {
    return of.data[row_of(a) * of.stride + column_of(b)];
  }
  __device__ void store(const Matrix& to, int a, int b, float value) const {
    if (is_inside(a, b)) entry(to, a, b) = value;
  }

  /// Loads the column and the row of A that step k takes.
  __device__ void load_values(int k) {
    column_values_[0] = is_inside(k, k) ? entry(tile_.values, k, k) : x_ == y_ ? 1 : 0;
#pragma unroll
    for (int c = 1; c < tile_depth; ++c) {
      column_values_[c] = is_inside(k + c, k) ? entry(tile_.values, k + c, k) : 0;
      row_values_[c] = is_inside(k, k + c) ? entry(tile_.values, k, k + c) : 0;
    }
  }

  /// Shares the column and the row of A - S, and returns this thread's entry of their pivot block.
  __device__ float take() {
#pragma unroll
    for (int c = 1; c < tile_depth; ++c) {
      shared_.taken_column.entries[row_of(c)][x_] = column_values_[c] - sums_[c][0];
      shared_.taken_row.entries[column_of(c)][y_] = row_values_[c] - sums_[0][c];
      sums_[c][0] = sums_[0][c] = 0;
    }
    return column_values_[0] - sums_[0][0];
  }

  /// The inner steps. They leave the block's inverses in slot 0 of the outer column and row.
  __device__ void factor_pivot_block(int k, float value) {
    float sum = 0;
    float in_column = 0;
    float in_row = 0;  // On the diagonal, this keeps the pivot.
#pragma unroll 2
    for (int p = 0; p < tile_side; ++p) {
      float* const column = shared_.inner_column[p % 2];
      float* const row = shared_.inner_row[p % 2];
      if (x_ == p) column[y_] = value - sum;
      if (y_ == p) row[x_] = value - sum;
      if (x_ == p || y_ == p) value = sum = 0;
      __syncthreads();
      const float above = row[x_];
      const float left = __fdividef(y_ == p ? 1 : column[y_], row[p]);
      sum += left * (x_ == p ? 1 : above);
      if (x_ == p) in_column = left;
      if (y_ == p) in_row = above;
    }
    const float upper_inverse = y_ <= x_ ? in_column : 0;
    const float lower_inverse = y_ > x_ ? in_row : y_ == x_ ? 1 : 0;
    shared_.column.entries[y_][x_] = upper_inverse;
    shared_.row.entries[x_][y_] = lower_inverse;
    store(tile_.factors, k, k, y_ > x_ ? in_column : in_row);
    store(tile_.upper_inverse, k, k, upper_inverse);
    store(tile_.lower_inverse, k, k, lower_inverse);
  }

  __device__ void multiply_by_inverses(int k) {
    float column[tile_depth] = {};
    float row[tile_depth] = {};
#pragma unroll 1
    for (int p = 0; p < tile_side; p += 4) {
      const auto four_down = [&](const Strip& strip, int place) {
        const auto* const lines = strip.entries + p;
        return make_float4(lines[0][place], lines[1][place], lines[2][place], lines[3][place]);
      };
      const float4 upper_inverse = four_down(shared_.column, x_);
      const float4 lower_inverse = four_down(shared_.row, y_);
#pragma unroll
      for (int c = 1; c < tile_depth; ++c) {
        column[c] = add_dot(column[c], shared_.taken_column.four(row_of(c), p), upper_inverse);
        row[c] = add_dot(row[c], shared_.taken_row.four(column_of(c), p), lower_inverse);
      }
    }
#pragma unroll
    for (int c = 1; c < tile_depth; ++c) {
      shared_.column.entries[row_of(c)][x_] = column[c];
      shared_.row.entries[column_of(c)][y_] = row[c];
      const bool is_later = k + c < tile_depth;
      const int block = (k + c) % tile_depth;
      store(is_later ? tile_.factors : tile_.upper_inverse, block, k, column[c]);
      store(is_later ? tile_.factors : tile_.lower_inverse, k, block, row[c]);
    }
  }

  __device__ void add_outer_product() {
#pragma unroll 1
    for (int p = 0; p < tile_side; p += 4) {
      float4 row[tile_depth];
#pragma unroll
      for (int b = 0; b < tile_depth; ++b) row[b] = shared_.row.four(column_of(b), p);
#pragma unroll
      for (int a = 0; a < tile_depth; ++a) {
        const float4 column = shared_.column.four(row_of(a), p);
#pragma unroll
        for (int b = 0; b < tile_depth; ++b) sums_[a][b] = add_dot(sums_[a][b], column, row[b]);
      }
    }
  }

  __device__ void advance_slots() {
    float next[tile_depth][tile_depth];
#pragma unroll
    for (int i = 0; i < tile_depth * tile_depth; ++i) {
      const int a = i / tile_depth;
      next[a][i % tile_depth] = sums_[(a + 1) % tile_depth][(i + 1) % tile_depth];
    }
    memcpy(sums_, next, sizeof(next));
  }

  const SquareBlock& tile_;
  TileMemory& shared_;
  int x_ = static_cast<int>(threadIdx.x) % tile_side;
  int y_ = static_cast<int>(threadIdx.x) / tile_side;
  float column_values_[tile_depth];
  float row_values_[tile_depth];
  float sums_[tile_depth][tile_depth] = {};
};

static __global__ void __launch_bounds__(tile_threads, 1)
    tile_kernel(const __grid_constant__ SquareBlock tile) {
  __shared__ TileMemory shared;
  cuda::pdl_wait_and_launch();
  ThreadTile(tile, shared).factor();
}

}  // namespace assay::hpl_mxp
