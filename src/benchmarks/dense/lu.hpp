#pragma once

#include <array>
#include <functional>

#include "benchmarks/dense/host_slabs.hpp"
#include "benchmarks/dense/panel_factorizer.hpp"
#include "benchmarks/dense/schedule.hpp"
#include "benchmarks/dense/triangular.hpp"

namespace assay::dense {

/// Makes the engine for one of the LU's streams, or returns null to leave that stream to the BLAS.
template <class T>
using GemmEngineFactory = std::function<std::unique_ptr<GemmEngine<T>>(Stream&, GemmRole)>;

/// A distributed system [A b], and its solution by LU with partial pivoting.
///
/// A is row-major, so that row swaps move contiguous memory. Panels are column-major, so that the
/// pivot search reads contiguous memory. The trailing update is then an "NT" GEMM, the fastest kind
/// on a GPU. b is eliminated along with A, so L is not kept below the diagonal blocks.
template <class T>
class Lu final : private Steps<T> {
 public:
  /// Called after each update with the step's row moves (none for a catch-up update) and the
  /// fraction of all operations that is done.
  using Observer = std::function<void(const RowMoves&, double)>;

  /// Construction is local.
  Lu(Device& device, Transport& transport, const Grid& grid, const Distribution& distribution,
     SlabLayout slabs = {}, const MatrixKernelsFactory<T>& factory = make_kernels<T>,
     const PivotingFactory& pivoting = make_pivoting);
  /// The most memory that any rank of such a grid needs.
  static LuBytes bytes(std::int64_t n, std::int64_t nb, GridShape shape, SlabLayout slabs = {});
  /// The layout with the fewest slabs that needs at most `device_bytes` on the device. If no layout
  /// fits, the one with the most slabs.
  static SlabLayout slabs_within(std::int64_t n, std::int64_t nb, GridShape shape,
                                 double device_bytes);

  /// This rank's part of [A b], in its current places on the host and the device. Writes to it must
  /// finish before factor(). After factor(), a slab on the host holds only its rows of U.
  std::vector<Slab<T>> system() const;
  /// Local, before factor(): uses these engines for all large GEMMs, in place of the kernels' own.
  void use_engines(const GemmEngineFactory<T>& factory);
  /// Local, after use_engines(): makes persistent GEMMs leave this many SMs to the transport.
  void reserve_sms(int count);
  /// Local, before factor(): says that other ranks use this rank's device too.
  void share_device() { factorizer_.pivoting().share_device(); }
  /// The stream of the trailing updates.
  Stream& update_stream() { return schedule_.update_stream().raw(); }
  /// Local and blocking: the operations that the engines have emulated.
  double emulated_flops();
  /// This rank's columns of x, after solve().
  const T* solution() const { return x_.data(); }

  /// factor() and solve() are collective and blocking.
  void factor(const Observer& observer);
  void solve();
  /// Local and blocking. Call it only once.
  LuProfile take_profile();

 private:
  const Matrix<T>& on_device() const { return a_.view(); }
  Panel<T>& panel_of(std::int64_t update) {
    panels_[update % 2].move_to(sequence_[update].step);
    return panels_[update % 2];
  }

  void next_slab() override;
  void factor_panel(std::int64_t update) override;
  void finish_panel(std::int64_t update) override;
  Message panel_message(std::int64_t update) override;
  void receive_panel(std::int64_t update) override;
  void prepare_rows(std::int64_t update, Columns columns) override;
  void trailing_gemm(TimedStream<T>& stream, std::int64_t update, Columns columns) override;
  bool has_pivoting() const override { return true; }
  bool has_persistent_gemm() const override { return update_engine_->is_persistent(); }
  bool updates_in_background() const override { return update_engine_->runs_in_background(); }
  /// Nothing overlaps a persistent GEMM anyway, and its engine then prepares L21 only once.
  bool updates_on_one_stream() const override {
    return has_persistent_gemm() || updates_in_background();
  }
  bool has_long_panel() const override { return distribution_.width(0) >= 4096; }
  void read_pivots(Panel<T>& panel);

  Distribution distribution_;
  StepSequence sequence_;
  OwnedMatrix<T> a_;
  OwnedMatrix<T> u_;  ///< The step's block row of U, copied to every process row.
  Buffer<T> x_;
  Schedule<T> schedule_;
  std::array<Panel<T>, 2> panels_;
  RowExchange<T> panel_exchange_;
  PanelFactorizer<T> factorizer_;
  RowExchange<T> row_exchange_;
  Substitution<T> substitution_;
  HostSlabs<T> slabs_;
  std::unique_ptr<GemmEngine<T>> update_engine_;
  std::int64_t prepared_update_ = -1;  ///< The update whose L21 the update engine holds.
  std::vector<std::unique_ptr<GemmEngine<T>>> other_engines_;
};

}  // namespace assay::dense
