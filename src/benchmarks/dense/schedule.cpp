#include "benchmarks/dense/schedule.hpp"

#include <algorithm>

#include "platform/device/thread_team.hpp"

namespace assay::dense {

template <class T>
Schedule<T>::Schedule(Device& device, Transport& transport, const Grid& grid,
                      const StepSequence& sequence, std::int64_t max_message_bytes,
                      const MatrixKernelsFactory<T>& factory)
    : distribution_(sequence.distribution()),
      sequence_(sequence),
      team_(device.team()),
      // Stream priorities suffice: on an H100, reserving SMs for the panel gains nothing.
      panel_stream_(device, Priority::highest, factory),
      row_stream_(device, Priority::high, factory),
      update_stream_(device, Priority::normal, factory),
      left_updated_(device.make_event()),
      all_updated_(device.make_event()),
      last_update_(device.make_event()),
      broadcast_(device, transport, grid.row, panel_stream_.raw(), max_message_bytes,
                 *last_update_) {}

template <class T>
void Schedule<T>::run(Steps<T>& steps, const Observer& observer) {
  if (!steps.updates_in_background()) return run_updates(steps, observer);
  const double before_s = team_->background_s();
  team_->lead([&] { run_updates(steps, observer); });
  background_s_ += team_->background_s() - before_s;
}

template <class T>
void Schedule<T>::run_updates(Steps<T>& steps, const Observer& observer) {
  const bool is_single_rank = distribution_.rows.ranks == 1 && broadcast_.is_single_rank();
  // A single rank delays no other rank, and is 1.5% faster on an H100 if the panel's kernels
  // interleave with the update's.
  const bool has_blocking_gemm = steps.has_persistent_gemm() && !is_single_rank;
  const bool updates_after_panel = has_blocking_gemm && !steps.has_pivoting();
  // All process columns wait for a panel, and pivoting takes two to three times as long beside a
  // GEMM. The owner catches up while the others factor their panels. Out of core, most panels are
  // only loaded from the host, which a GEMM hides.
  const bool shares_panels = distribution_.columns.ranks > 1 && !sequence_.slabs().are_used();
  const bool owner_delays_gemms = steps.has_pivoting() && (shares_panels || has_blocking_gemm);
  const bool queues_panel_first =
      is_single_rank && !sequence_.slabs().are_used() && !steps.has_long_panel();
  factor_panel(steps, 0);
  begin_broadcast(steps, 0);
  end_broadcast(steps, 0);
  for (std::int64_t k = 0; k < sequence_.size(); ++k) {
    const Columns ahead = sequence_.ahead(sequence_[k]);
    const Columns rest = sequence_.rest(sequence_[k]);

    // Look-ahead: update the next panel's columns first, so that the panel is factored and
    // broadcast during the rest of the trailing update.
    row_stream_.raw().wait_for(panel_stream_.raw());
    if (k + 1 < sequence_.size()) {
      updated(ahead).hold(panel_stream_.raw());
      broadcast_.on_root(owns_panel(k + 1), {.part = 0}, [&] {
        prepare_rows(steps, k, ahead);
        broadcast_rows(steps, k, ahead);
        const bool is_one_stream = steps.updates_on_one_stream();
        trailing_gemm(steps, is_one_stream ? update_stream_ : panel_stream_, k, ahead);
        if (is_one_stream) panel_stream_.raw().wait_for(update_stream_.raw());
        finish_background_tasks();
      });
    }
    // Update k - 1 reads the buffer that panel k + 1 will overwrite.
    all_updated_->hold(panel_stream_.raw());
    if (steps.updates_in_background()) {
      update_beside_panel(steps, k, rest);
    } else if (updates_after_panel) {
      factor_panel(steps, k + 1);
      update_after_panel(steps, k, rest);
      begin_broadcast(steps, k + 1);
    } else if (owner_delays_gemms && k + 1 < sequence_.size() && owns_panel(k + 1)) {
      update_on_gpu(steps, k, rest, [&] {
        factor_panel(steps, k + 1);
        update_stream_.raw().wait_for(panel_stream_.raw());
        begin_broadcast(steps, k + 1);
      });
    } else if (queues_panel_first && k + 1 < sequence_.size()) {
      // The panel is queued first, as queueing an update takes a third of a short panel's run time.
      factor_panel(steps, k + 1, [&] { update_on_gpu(steps, k, rest); });
    } else {
      // The update is queued first, as the panel factorisation may block the host.
      update_on_gpu(steps, k, rest);
      factor_panel(steps, k + 1);
      begin_broadcast(steps, k + 1);
    }
    end_broadcast(steps, k + 1);
    observer(k, sequence_.fraction_before(sequence_[team_ != nullptr ? k + 1 : k]));
  }
  update_stream_.raw().synchronize();
}

// factor_panel(), begin_broadcast() and end_broadcast() do nothing past the last update.

template <class T>
void Schedule<T>::factor_panel(Steps<T>& steps, std::int64_t update,
                               const std::function<void()>& meanwhile) {
  if (update == sequence_.size()) return;
  if (sequence_[update].starts_slab()) steps.next_slab();
  broadcast_.on_root(owns_panel(update), {.part = 1}, [&] {
    panel_stream_.timed(Phase::panel, [&] {
      steps.factor_panel(update);
      meanwhile();
      steps.finish_panel(update);
    });
  });
}

template <class T>
void Schedule<T>::begin_broadcast(Steps<T>& steps, std::int64_t update) {
  if (update == sequence_.size() || broadcast_.is_single_rank()) return;
  const Message message = steps.panel_message(update);
  panel_stream_.timed(Phase::broadcast, [&] {
    broadcast_.use(owns_panel(update) ? 0 : message.bytes, [&](Channel& channel) {
      channel.begin_broadcast(message.data, message.bytes, panel_owner(update));
    });
  });
}

template <class T>
void Schedule<T>::end_broadcast(Steps<T>& steps, std::int64_t update) {
  if (update == sequence_.size() || broadcast_.is_single_rank()) return;
  panel_stream_.timed(Phase::broadcast, [&] {
    broadcast_.use(0, [](Channel& channel) { channel.end_broadcast(); });
    if (!owns_panel(update)) steps.receive_panel(update);
  });
}

template <class T>
void Schedule<T>::prepare_rows(Steps<T>& steps, std::int64_t update, Columns columns) {
  if (columns.begin == columns.end) return;
  updated(columns).hold(row_stream_.raw());
  steps.prepare_rows(update, columns);
}

template <class T>
void Schedule<T>::broadcast_rows(Steps<T>& steps, std::int64_t update, Columns columns) {
  if (columns.begin < columns.end) steps.broadcast_rows(update, columns);
}

template <class T>
void Schedule<T>::trailing_gemm(Steps<T>& steps, TimedStream<T>& stream, std::int64_t update,
                                Columns columns) {
  stream.raw().wait_for(row_stream_.raw());
  const bool has_rows = distribution_.rows.local(distribution_.start(sequence_[update].step + 1)) <
                        distribution_.local_rows();
  if (!has_rows || columns.begin == columns.end) return;
  stream.timed(Phase::update, [&] { steps.trailing_gemm(stream, update, columns); });
}

/// MPI progresses a broadcast only inside MPI calls, so a CPU polls it during the trailing update.
/// Returns true while the broadcast needs further polls.
template <class T>
bool Schedule<T>::advance_broadcast() {
  bool is_under_way = false;
  broadcast_.use(0, [&](Channel& channel) { is_under_way = channel.advance_broadcast(); });
  return is_under_way;
}

template <class T>
void Schedule<T>::finish_background_tasks() {
  if (team_ != nullptr) update_stream_.timed(Phase::update, [&] { team_->finish(); });
}

/// Splits the columns so that, with several process rows, the GEMM in the first part can hide the
/// transfer of U12 in the second. With one process row, the first part is empty.
template <class T>
std::array<Columns, 2> Schedule<T>::first_quarter_and_rest(Columns columns) const {
  const int nb = distribution_.width(0);
  const int quarter = ((columns.end - columns.begin) / 4 + nb - 1) / nb * nb;
  const int split =
      std::min(columns.end, columns.begin + (distribution_.rows.ranks > 1 ? quarter : 0));
  return {Columns{columns.begin, split}, Columns{split, columns.end}};
}

/// The trailing update on a CPU, as background tasks. The other threads work on those, while this
/// thread factors and broadcasts the next panel, and then joins them.
template <class T>
void Schedule<T>::update_beside_panel(Steps<T>& steps, std::int64_t update, Columns columns) {
  const auto send_next_panel = [&] {
    factor_panel(steps, update + 1);
    begin_broadcast(steps, update + 1);
  };
  // A single thread has nobody to keep busy, so it starts with the work that other ranks wait for.
  const bool is_alone = team_->size() == 1;
  if (is_alone) send_next_panel();
  for (const Columns& part :
       is_alone ? std::array{columns, Columns{}} : first_quarter_and_rest(columns)) {
    prepare_rows(steps, update, part);
    broadcast_rows(steps, update, part);
    trailing_gemm(steps, update_stream_, update, part);
  }
  if (!is_alone) send_next_panel();
  panel_stream_.timed(Phase::broadcast, [&] {
    while (advance_broadcast() && team_->help()) {
    }
  });
  finish_background_tasks();
}

/// The trailing update on a GPU, split into a left and a right part so that the row swaps and TRSM
/// of each part overlap the GEMM of the other. The overlap needs the same split column as in the
/// previous update, so the split moves only when the left part has shrunk to a quarter.
/// `before_gemms` is called once the left part's row swaps and TRSM are queued.
template <class T>
void Schedule<T>::update_on_gpu(Steps<T>& steps, std::int64_t update, Columns columns,
                                const std::function<void()>& before_gemms) {
  const int all = columns.end - columns.begin;
  const int nb = distribution_.width(0);
  const bool keeps_split = split_ - columns.begin > all / 4 && split_ <= columns.end;
  const int split = keeps_split ? split_ : columns.end - all / 4 - (all - all / 4) % nb;
  const auto update_part = [&](Columns part, Event& done) {
    broadcast_rows(steps, update, part);
    trailing_gemm(steps, update_stream_, update, part);
    done.record(update_stream_.raw());
    last_update_->record(update_stream_.raw());
  };
  prepare_rows(steps, update, {columns.begin, split});
  before_gemms();
  update_part({columns.begin, split}, *left_updated_);
  split_ = 0;  // Makes the right part wait for the whole previous update.
  prepare_rows(steps, update, {split, columns.end});
  update_part({split, columns.end}, *all_updated_);
  split_ = split;
}

/// The trailing update with persistent GEMM kernels, if there are no row swaps to hide behind them.
/// The GEMMs therefore wait for the next panel and for all of U12. Only transfers overlap them: the
/// panel's broadcast, and most of U12's.
template <class T>
void Schedule<T>::update_after_panel(Steps<T>& steps, std::int64_t update, Columns columns) {
  const std::array parts = first_quarter_and_rest(columns);
  if (owns_panel(update + 1)) update_stream_.raw().wait_for(panel_stream_.raw());
  for (const Columns& part : parts) prepare_rows(steps, update, part);
  for (const Columns& part : parts) {
    broadcast_rows(steps, update, part);
    trailing_gemm(steps, update_stream_, update, part);
    last_update_->record(update_stream_.raw());
  }
  all_updated_->record(update_stream_.raw());
}

template <class T>
LuProfile Schedule<T>::take_profile() {
  LuProfile profile;
  profile.broadcast = broadcast_.transfers();
  update_stream_.add_times_to(profile.seconds);
  profile.updating_s = profile.seconds[static_cast<int>(Phase::update)] += background_s_;
  panel_stream_.add_times_to(profile.seconds);
  row_stream_.add_times_to(profile.seconds);
  return profile;
}

template class Schedule<double>;
template class Schedule<float>;

}  // namespace assay::dense
