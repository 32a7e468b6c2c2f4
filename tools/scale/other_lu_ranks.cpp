#include "scale/other_lu_ranks.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/stopwatch.hpp"
#include "scale/simulated_link.hpp"

namespace assay::scale {

OtherLuRanks::OtherLuRanks(Device& device, const dense::Grid& grid, std::int64_t max_width)
    : row_(grid.row.job_ranks()), pivots_(device, max_width, Memory::staging) {}

OtherRanks OtherLuRanks::others() {
  std::vector<double> values(100003);
  for (double& value : values) value = std::uniform_real_distribution(-1e-3, 1e-3)(random_);
  const auto bytes = std::as_bytes(std::span(values));
  return {
      {bytes.begin(), bytes.end()},
      [this](const Communicator& group, Stream& stream, void* message, bool is_theirs) {
        if (group.job_ranks() == row_) pass_panel(stream, message, is_theirs);
      },
      [this](void* record) { offer_better(*static_cast<dense::PivotCandidate<double>*>(record)); }};
}

void OtherLuRanks::begin(const dense::Distribution& distribution) {
  distribution_ = distribution;
  panels_ = 0;
  columns_done_ = 0;
}

std::int64_t OtherLuRanks::draw_row() {
  const std::int64_t nb = distribution_.rows.nb;
  if (columns_done_ % nb == 0) drawn_.clear();
  std::uniform_int_distribution<std::int64_t> rows(distribution_.start(columns_done_ / nb),
                                                   distribution_.n - 1);
  std::int64_t row = rows(random_);
  while (!drawn_.insert(row).second) row = rows(random_);
  ++columns_done_;
  return row;
}

/// Draws a panel's pivots, and writes them to the start of the message if another rank sent it.
void OtherLuRanks::pass_panel(Stream& stream, void* message, bool is_theirs) {
  // On a grid of one rank, the triangular solve's broadcasts also arrive here.
  if (panels_ == distribution_.steps()) return;
  columns_done_ = distribution_.start(panels_);
  const int width = distribution_.width(panels_++);
  for (int j = 0; j < width; ++j) pivots_.data()[j] = draw_row();
  if (is_theirs) stream.copy(message, pivots_.data(), width * sizeof(std::int64_t));
}

void OtherLuRanks::offer_better(dense::PivotCandidate<double>& candidate) {
  const std::int64_t row = draw_row();
  if (distribution_.rows.owns(row)) return;
  candidate.values[0] = 1e3 * std::max(candidate.maxloc.key, 1.0);
  candidate.maxloc = {candidate.values[0], row};
}

void LatePeer::begin_panel() {
  own_->begin_panel();
  patience_.begin_panel();
  updated_->record(*update_stream_);
  is_first_ = true;
}

void LatePeer::factor_sub_panel(const dense::SubPanel<double>& sub_panel,
                                const dense::PivotAllReduce<double>& all_reduce) {
  // The GPU kernel's reply_timeout_cycles, at an H100's clock.
  constexpr double reply_timeout_s = 2e-4;
  if (!all_reduce) return own_->factor_sub_panel(sub_panel, all_reduce);
  is_updating_ = std::exchange(is_first_, false) || (is_updating_ && updated_->age_s() == 0);
  const double late_s = is_updating_ || fabric_.is_always_late ? fabric_.late_s : fabric_.jitter_s;
  std::optional<Stopwatch> since_reply;
  bool is_launching = true;
  own_->factor_sub_panel(sub_panel, [&](dense::PivotCandidate<double>& candidate) {
    const double own_s = since_reply ? since_reply->elapsed_s() : 0;
    const double peers_wait_s = own_s - (is_launching ? late_s : 0);
    spend(Stopwatch(), -peers_wait_s);
    is_launching = peers_wait_s > reply_timeout_s + (has_patience_ ? patience_.limit_s() : 0);
    patience_.note_wait(peers_wait_s);
    all_reduce(candidate);
    since_reply.emplace();
  });
}

}  // namespace assay::scale
