#pragma once

#include "benchmarks/dense/cuda/pivot_message.cuh"
#include "platform/backend/cuda/runtime/launch.cuh"

// One kernel eliminates all columns of a sub-panel, whose rows it keeps in the blocks' shared
// memory. The first warp of each block is the communication warp, and the other warps are workers.
// The workers update the next column first. They update the remaining columns while the
// communication warp takes part in choosing that column's pivot.

namespace assay::dense {

constexpr int sub_panel_threads = 512;
constexpr int sub_panel_workers = sub_panel_threads - cuda::warp;

/// Messages between the kernel and the host, in pinned host memory.
struct Mailbox {
  PivotMessage candidate;
  PivotMessage reply;
  /// Only `rows` is used. Its tag is that of the reply that did not arrive in time.
  PivotMessage suspended;
  /// The nanoseconds for which the kernel may wait for a reply beyond reply_timeout_cycles. The tag
  /// is that of the reply.
  FlaggedWord patience;
};

struct SubPanelLaunch {
  SubPanel<double> sub_panel;
  /// Rows per block. The number is odd, so that a row's values lie in different banks.
  int tile_rows;
  /// 0 for a new sub-panel. When a suspended sub-panel resumes, the first column whose candidate
  /// has not been sent.
  int first;
  unsigned tag;     ///< The tag of the first column's messages.
  unsigned launch;  ///< A serial number that is unique to this launch.
  /// Each block's pivot candidate. Double-buffered, as a block may be one column ahead.
  PivotMessage* block_messages;
  /// Two messages from block 0 to the other blocks: [0] is the host's reply, and [1] says that the
  /// reply has timed out.
  PivotMessage* broadcast_slot;
  Mailbox* mailbox;  ///< Null if this is the only rank in its process column.
};

/// If the host's reply takes longer than this and Mailbox::patience together, the kernel saves its
/// state and exits, and the host resumes it later. A late rank then ties up no SMs, and neither
/// ranks that share a GPU nor blocking launches can deadlock. A host that is blocked in the launch
/// grants no patience, so each column then costs only this short wait.
constexpr std::int64_t reply_timeout_cycles = 400'000;

/// The largest magnitude that a thread has seen, and the first row of the local panel that has it.
struct ArgMax {
  double key = 0;
  int row = no_pivot;

  __device__ void consider(double value, int at) {
    if (fabs(value) > key) *this = {fabs(value), at};  // A NaN is never chosen.
  }

  /// Returns, to every lane, the first row with the warp's largest magnitude. Non-negative doubles
  /// sort as their bit patterns do, so integer reductions suffice.
  __device__ int best_row_of_warp() const {
    const auto high = static_cast<unsigned>(__double2hiint(key));
    const auto low = static_cast<unsigned>(__double2loint(key));
    const bool leads = high == __reduce_max_sync(~0U, high);
    const unsigned max_low = __reduce_max_sync(~0U, leads ? low : 0);
    return static_cast<int>(
        __reduce_min_sync(~0U, leads && low == max_low ? static_cast<unsigned>(row) : ~0U));
  }
};

/// A pivot row in the registers of the communication warp, with one value per lane.
struct WarpRow {
  PivotIndex rows{no_pivot, no_pivot};
  double value = 0;

  __device__ static int lane() { return static_cast<int>(threadIdx.x); }

  __device__ void send(PivotMessage& message, unsigned tag) const {
    if (lane() == 0) message.rows.send(rows.packed(), tag);
    message.values[lane()].send(__double_as_longlong(value), tag);
  }
  __device__ bool receive(const PivotMessage& message, unsigned tag) {
    std::uint64_t row_bits = 0;
    std::uint64_t value_bits = 0;
    const bool has_rows = message.rows.receive(tag, row_bits);
    const bool has_value = message.values[lane()].receive(tag, value_bits);
    *this = {PivotIndex::unpacked(row_bits),
             __longlong_as_double(static_cast<long long>(value_bits))};
    return __all_sync(~0U, has_rows && has_value) != 0;
  }
};

/// Waits for every block's pivot candidate, and returns the best one.
__device__ inline WarpRow best_candidate(const PivotMessage* block_messages, unsigned tag,
                                         int tile_rows) {
  ArgMax best;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += cuda::warp) {
    std::uint64_t rows = 0;
    std::uint64_t value = 0;
    for (bool has_arrived = false; !has_arrived;) {
      const bool has_rows = block_messages[block].rows.receive(tag, rows);
      has_arrived = block_messages[block].values[0].receive(tag, value) && has_rows;
    }
    best.consider(__longlong_as_double(static_cast<long long>(value)),
                  PivotIndex::unpacked(rows).in_panel);
  }
  const int row = best.best_row_of_warp();
  WarpRow message;
  while (row != no_pivot && !message.receive(block_messages[row / tile_rows], tag)) {
  }
  return message;
}

/// Waits for the host's reply, and returns whether it has arrived in time.
__device__ inline bool await_reply(const Mailbox& mailbox, unsigned tag, WarpRow& pivot) {
  const std::int64_t end = clock64() + reply_timeout_cycles;
  do {
    if (pivot.receive(mailbox.reply, tag)) return true;
  } while (!__any_sync(~0U, clock64() > end));

  std::uint64_t patience_ns = 0;
  if (!__all_sync(~0U, mailbox.patience.receive(tag, patience_ns))) return false;
  const std::int64_t end_ns = cuda::now_ns() + static_cast<std::int64_t>(patience_ns);
  do {
    if (pivot.receive(mailbox.reply, tag)) return true;
  } while (!__any_sync(~0U, cuda::now_ns() > end_ns));
  return false;
}

/// The communication warp calls this to get column j's pivot row. Returns false if the host's reply
/// timed out, and the kernel must suspend.
__device__ inline bool receive_pivot(const SubPanelLaunch& k, int j, WarpRow& pivot) {
  const unsigned tag = k.tag + j;
  const PivotMessage* const block_messages = k.block_messages + std::size_t{tag % 2} * gridDim.x;
  if (k.mailbox == nullptr) {
    pivot = best_candidate(block_messages, tag, k.tile_rows);
    return true;
  }
  FlaggedWord& no_reply = k.broadcast_slot[1].rows;
  if (blockIdx.x > 0) {
    for (std::uint64_t suspended_at = 0; !pivot.receive(k.broadcast_slot[0], tag);) {
      if (__any_sync(~0U, no_reply.receive(k.launch, suspended_at) && suspended_at == tag))
        return false;
    }
    return true;
  }
  if (j >= k.first)
    best_candidate(block_messages, tag, k.tile_rows).send(k.mailbox->candidate, tag);
  if (!await_reply(*k.mailbox, tag, pivot)) {
    if (threadIdx.x == 0) {
      no_reply.send(tag, k.launch);
      k.mailbox->suspended.rows.send(k.launch, tag);
    }
    return false;
  }
  pivot.send(k.broadcast_slot[0], tag);
  return true;
}

/// Moves the pivot rows' values in the panel's columns outside the sub-panel to `pivot_rows`.
__device__ inline void collect_pivot_rows(const SubPanel<double>& sub_panel, const int* chosen) {
  constexpr int batch = 4;
  const int items = sub_panel.width() * sub_panel.local_panel.columns;
  const int step = static_cast<int>(gridDim.x) * sub_panel_threads;
  for (int first = static_cast<int>(cuda::thread_index()); first < items; first += batch * step) {
    double* from[batch];
    double* to[batch];
    double values[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int item = first + b * step;
      const int j = item / sub_panel.local_panel.columns;
      const int c = item % sub_panel.local_panel.columns;
      const int row = item < items ? chosen[j] : no_pivot;
      const bool is_done =
          item >= items || (row != no_pivot && c >= sub_panel.begin && c < sub_panel.end);
      to[b] = is_done ? nullptr : sub_panel.pivot_rows.at(j, c);
      from[b] = is_done || row == no_pivot ? nullptr : sub_panel.local_panel.at(row, c);
      values[b] = from[b] != nullptr ? *from[b] : 0;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      if (to[b] != nullptr) *to[b] = values[b];
      if (from[b] != nullptr) *from[b] = 0;
    }
  }
}

/// A block's rows of a sub-panel, column-major in shared memory, as a worker thread sees them.
struct Tile {
  double* values;
  int stride;
  int first_row;
  int rows;
  int width;

  __device__ static int worker() { return static_cast<int>(threadIdx.x) - cuda::warp; }
  __device__ static int lane() { return worker() % cuda::warp; }
  __device__ double& at(int i, int c) const { return values[c * stride + i]; }

  /// The warp that owns column j's pivot row copies it to `pivot_rows`, and zeroes it in the tile.
  __device__ void extract_pivot_row(const SubPanel<double>& sub_panel, int j, int row) const {
    const int i = row - first_row;
    if (i < 0 || i >= rows || i % sub_panel_workers / cuda::warp != worker() / cuda::warp) return;
    if (lane() < width) {
      *sub_panel.pivot_rows.at(j, sub_panel.begin + lane()) = at(i, lane());
      at(i, lane()) = 0;
    }
    __syncwarp();
  }

  /// If j > 0, computes the multipliers of column j - 1 and updates column j with them. Then
  /// searches column j for its largest magnitude.
  __device__ ArgMax advance(int j, const double* pivot) const {
    const double reciprocal = j > 0 && pivot[0] != 0 ? 1 / pivot[0] : 0;
    ArgMax best;
    for (int i = worker(); i < rows; i += sub_panel_workers) {
      double value = j < width ? at(i, j) : 0;
      if (j > 0) {
        const double l = at(i, j - 1) * reciprocal;
        at(i, j - 1) = l;
        if (j < width) at(i, j) = value = fma(-l, pivot[1], value);
      }
      best.consider(value, first_row + i);
    }
    return best;
  }

  /// The value that `row` will have in column j + lane() after update_rest(). Call it after
  /// advance().
  __device__ double value_ahead(int row, int j, const double* pivot) const {
    if (row == no_pivot || j + lane() >= width) return 0;
    const int i = row - first_row;
    const double value = at(i, j + lane());
    return j > 0 && lane() > 0 ? fma(-at(i, j - 1), pivot[lane() + 1], value) : value;
  }

  /// Updates the columns after j, which advance() left out.
  __device__ void update_rest(int j, const double* pivot) const {
    constexpr int batch = 4;
    for (int i = worker(); i < rows; i += sub_panel_workers) {
      const double l = at(i, j - 1);
      for (int first = j + 1; first < width; first += batch) {
        double results[batch];
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (first + b < width) results[b] = fma(-l, pivot[first + b - j + 1], at(i, first + b));
        }
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (first + b < width) at(i, first + b) = results[b];
        }
      }
    }
  }
};

/// The blocks wait for each other, so this kernel needs a cooperative launch.
__global__ void __launch_bounds__(sub_panel_threads, 1)
    sub_panel_kernel(const __grid_constant__ SubPanelLaunch k) {
  constexpr int warps = sub_panel_workers / cuda::warp;
  constexpr int suspends = -2;
  extern __shared__ double tile_memory[];
  // Double-buffered pivot rows, each from its pivot column on.
  __shared__ double pivots[2][max_sub_panel_width];
  __shared__ double candidates[warps][max_sub_panel_width];
  __shared__ int candidate_rows[warps];
  __shared__ int chosen[max_sub_panel_width];

  const SubPanel<double>& sub_panel = k.sub_panel;
  const int thread = static_cast<int>(threadIdx.x);
  const int first_row = static_cast<int>(blockIdx.x) * k.tile_rows;
  const Tile tile{tile_memory, k.tile_rows, first_row,
                  min(k.tile_rows, sub_panel.local_panel.rows - first_row), sub_panel.width()};
  double* const stored =
      sub_panel.local_panel.data + sub_panel.begin * sub_panel.local_panel.stride + first_row;
  for (int i = thread; i < tile.rows; i += sub_panel_threads) {
#pragma unroll 8
    for (int c = 0; c < tile.width; ++c)
      tile.at(i, c) = __ldcg(stored + c * sub_panel.local_panel.stride + i);
  }
  if (thread + 1 < k.first)
    chosen[thread] = sub_panel.row_in_panel(sub_panel.pivots[sub_panel.begin + thread]);

  const bool is_communication_warp = thread < cuda::warp;
  int j = k.first;
  for (;; ++j) {
    double* const pivot = pivots[j % 2];
    WarpRow received;
    if (is_communication_warp && j > 0) {
      const bool has_reply = receive_pivot(k, j - 1, received);
      pivot[thread] = received.value;
      if (thread == 0) chosen[j - 1] = has_reply ? received.rows.in_panel : suspends;
    }
    __syncthreads();
    if (j > 0 && chosen[j - 1] == suspends) break;

    if (!is_communication_warp) {
      if (j > 0) tile.extract_pivot_row(sub_panel, j - 1, chosen[j - 1]);
      const int row = tile.advance(j, pivot).best_row_of_warp();
      __syncwarp();
      const int warp = Tile::worker() / cuda::warp;
      candidates[warp][Tile::lane()] = tile.value_ahead(row, j, pivot);
      if (Tile::lane() == 0) candidate_rows[warp] = row;
    } else if (j > 0 && cuda::thread_index() == 0) {
      const bool is_local = k.mailbox == nullptr && received.rows.in_panel != no_pivot;
      sub_panel.pivots[sub_panel.begin + j - 1] =
          is_local ? sub_panel.global_row(received.rows.in_panel) : received.rows.global;
    }
    __syncthreads();
    if (j == tile.width) break;

    if (is_communication_warp) {
      ArgMax best;
      if (thread < warps) best.consider(candidates[thread][0], candidate_rows[thread]);
      WarpRow candidate;
      candidate.rows.in_panel = best.best_row_of_warp();
      if (candidate.rows.in_panel != no_pivot) {
        candidate.value = candidates[(candidate.rows.in_panel - first_row) % sub_panel_workers /
                                     cuda::warp][thread];
      }
      const unsigned tag = k.tag + j;
      candidate.send(k.block_messages[tag % 2 * gridDim.x + blockIdx.x], tag);
    } else if (j > 0) {
      tile.update_rest(j, pivot);
    }
  }

  for (int i = thread; i < tile.rows; i += sub_panel_threads) {
#pragma unroll 8
    for (int c = 0; c < tile.width; ++c)
      stored[c * sub_panel.local_panel.stride + i] = tile.at(i, c);
  }
  if (chosen[j - 1] != suspends) collect_pivot_rows(sub_panel, chosen);
}

}  // namespace assay::dense
