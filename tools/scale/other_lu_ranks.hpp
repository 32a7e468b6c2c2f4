#pragma once

#include <random>
#include <set>

#include "benchmarks/dense/grid.hpp"
#include "benchmarks/dense/pivot_patience.hpp"
#include "benchmarks/dense/pivoting.hpp"
#include "platform/device/buffer.hpp"
#include "scale/network_emulator.hpp"

// The other ranks of an LU with partial pivoting, as the simulated rank meets them.

namespace assay::scale {

/// Imitates their data. Each pivot lies in a random row, as in HPL's matrix. The imitated values
/// are small and the pivots large, so that this rank's part does not overflow.
class OtherLuRanks {
 public:
  OtherLuRanks(Device& device, const dense::Grid& grid, std::int64_t max_width);

  /// The result refers to this object.
  OtherRanks others();
  /// Must precede each LU.
  void begin(const dense::Distribution& distribution);

 private:
  std::int64_t draw_row();
  void pass_panel(Stream& stream, void* message, bool is_theirs);
  void offer_better(dense::PivotCandidate<double>& candidate);

  std::vector<int> row_;
  dense::Distribution distribution_;
  Buffer<std::int64_t> pivots_;
  std::mt19937_64 random_{std::random_device()()};
  std::set<std::int64_t> drawn_;  ///< The current panel's pivot rows.
  std::int64_t panels_ = 0;
  std::int64_t columns_done_ = 0;
};

/// Imitates the timing of the latest rank in the process column, which launches its kernel for each
/// sub-panel after this rank does. If this rank keeps that peer waiting for too long, the peer
/// suspends as a real kernel would, and its relaunch makes it late for the next column too.
class LatePeer final : public dense::Pivoting<double> {
 public:
  LatePeer(Device& device, Stream& stream, const Fabric& fabric)
      : own_(dense::make_pivoting(device, stream)),
        fabric_(fabric),
        updated_(device.make_event()) {}

  /// Must precede the first panel. While this stream has work, the peer's launches wait for SMs.
  void watch(Stream& update_stream) { update_stream_ = &update_stream; }

  void use_whole_device() override { own_->use_whole_device(); }
  void share_device() override {
    own_->share_device();
    has_patience_ = false;
  }
  std::int64_t suspensions() const override { return own_->suspensions(); }
  int sub_panel_width(int rows, bool has_all_reduce) const override {
    return own_->sub_panel_width(rows, has_all_reduce);
  }
  int strip_width(int panel_width) const override { return own_->strip_width(panel_width); }
  void begin_panel() override;
  void factor_sub_panel(const dense::SubPanel<double>& sub_panel,
                        const dense::PivotAllReduce<double>& all_reduce) override;

 private:
  std::unique_ptr<dense::Pivoting<double>> own_;
  Fabric fabric_;
  Stream* update_stream_ = nullptr;
  std::unique_ptr<Event> updated_;
  bool is_first_ = false;  ///< Whether the next sub-panel is the first of its panel.
  bool is_updating_ = false;
  bool has_patience_ = true;
  dense::PivotPatience patience_;
};

}  // namespace assay::scale
