#pragma once

#include <functional>

#include "benchmarks/dense/grid.hpp"
#include "benchmarks/dense/step_sequence.hpp"
#include "benchmarks/dense/timed_stream.hpp"

namespace assay::dense {

/// Where one rank's time went. On a GPU the phases overlap.
struct LuProfile {
  PhaseSeconds seconds{};
  double updating_s = 0;  ///< GEMM time on the update stream alone.
  Transfers pivot;
  std::int64_t pivot_suspensions = 0;
  Transfers swap;
  Transfers broadcast;
  Transfers solve;
  Transfers paging;  ///< Out-of-core copies between host and device.
};

/// The memory that a rank allocates for an LU.
struct LuBytes {
  double device = 0;
  double staging = 0;  ///< Host staging memory, if the device is a GPU.
  double slabs = 0;    ///< Host memory for out-of-core slabs.
  double packed = 0;   ///< Packed copies of L21 and U12, if the device is a CPU.
};

/// A region of device memory that is broadcast.
struct Message {
  void* data;
  std::int64_t bytes;
};

/// The operations of an LU step that differ between HPL and HPL-MxP. All are queued. `update` is an
/// index into the StepSequence. At most two updates' panels are in use at once.
template <class T>
class Steps {
 public:
  virtual ~Steps() = default;
  /// Local, on the panel stream: brings the next out-of-core slab to the device.
  virtual void next_slab() {}
  /// Collective over the panel's process column, on the panel stream: factors the panel.
  virtual void factor_panel(std::int64_t update) = 0;
  /// Follows factor_panel() on the same ranks and stream, for work that needs the panel's results
  /// on the host.
  virtual void finish_panel(std::int64_t /*update*/) {}
  /// The part of the panel that is broadcast along the process rows.
  virtual Message panel_message(std::int64_t update) = 0;
  /// Called on the panel stream of the other process columns, once the panel has arrived.
  virtual void receive_panel(std::int64_t /*update*/) {}
  /// Collective over a process column, on the row stream: computes U12 in `columns`, which begin at
  /// a block boundary.
  virtual void prepare_rows(std::int64_t update, Columns columns) = 0;
  /// Follows prepare_rows() on the same ranks and stream: sends U12 to the ranks that lack it.
  virtual void broadcast_rows(std::int64_t /*update*/, Columns /*columns*/) {}
  /// Local: A22 -= L21 U12. `columns` must lie within those of one prepare_rows() call.
  virtual void trailing_gemm(TimedStream<T>& stream, std::int64_t update, Columns columns) = 0;
  /// Local: whether panels search for pivots, and prepare_rows() swaps rows.
  virtual bool has_pivoting() const { return false; }
  /// Local: whether the trailing GEMM is a persistent kernel, which keeps its SMs until it ends
  /// even if a kernel of higher priority is waiting.
  virtual bool has_persistent_gemm() const { return false; }
  /// Local: whether the trailing GEMM queues background tasks on the device's ThreadTeam. All other
  /// steps must then use that team too.
  virtual bool updates_in_background() const { return false; }
  /// Local: whether the look-ahead columns are updated on the update stream, like all others.
  virtual bool updates_on_one_stream() const { return false; }
  /// Local: whether a panel has more kernels than the driver can queue without blocking the host.
  virtual bool has_long_panel() const { return false; }
};

/// Schedules a distributed right-looking LU with look-ahead on three streams. docs/hpl.md has a
/// diagram.
template <class T>
class Schedule {
 public:
  /// Called after each update with its index and the fraction of all operations that is done.
  using Observer = std::function<void(std::int64_t, double)>;

  /// Construction is local.
  Schedule(Device& device, Transport& transport, const Grid& grid, const StepSequence& sequence,
           std::int64_t max_message_bytes, const MatrixKernelsFactory<T>& factory);

  TimedStream<T>& panel_stream() { return panel_stream_; }
  TimedStream<T>& row_stream() { return row_stream_; }
  TimedStream<T>& update_stream() { return update_stream_; }
  /// The event after the last trailing update queued. TimedChannel uses it to find exposed time.
  Event& last_update() { return *last_update_; }

  /// Collective and blocking: runs the whole factorisation.
  void run(Steps<T>& steps, const Observer& observer);
  /// Local and blocking: the streams' times and the panel broadcasts' totals. Call it only once.
  LuProfile take_profile();

 private:
  int panel_owner(std::int64_t update) const {
    return distribution_.columns.owner(distribution_.start(sequence_[update].step));
  }
  bool owns_panel(std::int64_t update) const {
    return panel_owner(update) == distribution_.columns.rank;
  }

  /// The event that completes when the latest queued update has finished in these columns.
  Event& updated(Columns columns) const {
    return columns.end <= split_ ? *left_updated_ : *all_updated_;
  }

  void run_updates(Steps<T>& steps, const Observer& observer);
  void factor_panel(
      Steps<T>& steps, std::int64_t update, const std::function<void()>& meanwhile = [] {});
  void begin_broadcast(Steps<T>& steps, std::int64_t update);
  void end_broadcast(Steps<T>& steps, std::int64_t update);
  void prepare_rows(Steps<T>& steps, std::int64_t update, Columns columns);
  void broadcast_rows(Steps<T>& steps, std::int64_t update, Columns columns);
  void trailing_gemm(Steps<T>& steps, TimedStream<T>& stream, std::int64_t update, Columns columns);
  void update_beside_panel(Steps<T>& steps, std::int64_t update, Columns columns);
  void update_on_gpu(
      Steps<T>& steps, std::int64_t update, Columns columns,
      const std::function<void()>& before_gemms = [] {});
  void update_after_panel(Steps<T>& steps, std::int64_t update, Columns columns);
  std::array<Columns, 2> first_quarter_and_rest(Columns columns) const;
  bool advance_broadcast();
  void finish_background_tasks();

  Distribution distribution_;
  StepSequence sequence_;
  ThreadTeam* team_;         ///< Null on a GPU.
  double background_s_ = 0;  ///< The mean time of the team's threads in background tasks.
  TimedStream<T> panel_stream_;
  TimedStream<T> row_stream_;
  TimedStream<T> update_stream_;
  std::unique_ptr<Event> left_updated_;  ///< Follows the update of columns before split_.
  std::unique_ptr<Event> all_updated_;
  std::unique_ptr<Event> last_update_;
  int split_ = 0;
  TimedChannel broadcast_;
};

}  // namespace assay::dense
