#include "benchmarks/dense/lu.hpp"

#include <ranges>
#include <utility>
#include <vector>

namespace assay::dense {
namespace {

std::int64_t top_values(const Distribution& distribution, int columns) {
  return std::int64_t{distribution.width(0)} * columns;
}

}  // namespace

template <class T>
Lu<T>::Lu(Device& device, Transport& transport, const Grid& grid, const Distribution& distribution,
          SlabLayout slabs, const MatrixKernelsFactory<T>& factory, const PivotingFactory& pivoting)
    : distribution_(distribution),
      sequence_(distribution, distribution.local_columns(), slabs),
      a_(device, distribution.local_rows(), sequence_.device_columns()),
      u_(device, distribution.width(0), sequence_.device_columns()),
      x_(device, distribution.local_columns()),
      schedule_(device, transport, grid, sequence_, Panel<T>::max_bytes(distribution), factory),
      panels_{Panel<T>(device, distribution, schedule_.panel_stream().kernels()),
              Panel<T>(device, distribution, schedule_.panel_stream().kernels())},
      panel_exchange_(device, transport, grid.column, schedule_.panel_stream(),
                      top_values(distribution, distribution.width(0)), schedule_.last_update()),
      factorizer_(device, transport, grid.column, schedule_.panel_stream(), panel_exchange_,
                  pivoting(device, schedule_.panel_stream().raw()), distribution,
                  schedule_.last_update()),
      row_exchange_(device, transport, grid.column, schedule_.row_stream(),
                    top_values(distribution, sequence_.device_columns()), schedule_.last_update()),
      substitution_(device, transport, grid, distribution, schedule_.update_stream(),
                    schedule_.last_update(),
                    [this](Triangle /*upper*/, const Matrix<T>& u, T* x) {
                      schedule_.update_stream().kernels().solve_upper(u, x);
                    }),
      slabs_(device, sequence_, schedule_.panel_stream()),
      update_engine_(std::make_unique<NativeGemmEngine<T>>(schedule_.update_stream().kernels())) {
  use_engines([&](Stream& /*stream*/, GemmRole role) {
    return schedule_.update_stream().kernels().make_engine(
        device, role, {on_device().rows, on_device().columns, distribution.width(0)});
  });
  schedule_.panel_stream().kernels().fill(u_.view(), 0);
  schedule_.panel_stream().raw().synchronize();
}

template <class T>
LuBytes Lu<T>::bytes(std::int64_t n, std::int64_t nb, GridShape shape, SlabLayout slabs) {
  const Distribution first{n, {nb, shape[0], 0}, {nb, shape[1], 0}};
  const StepSequence sequence(first, first.local_columns(), slabs);
  const double width = first.width(0);
  const double row_bytes = static_cast<double>(padded(sequence.device_columns())) * sizeof(T);
  const auto x_bytes = static_cast<double>(padded(first.local_columns())) * sizeof(T);
  const auto panel_bytes = static_cast<double>(Panel<T>::max_bytes(first));
  const double exchange_bytes = shape[0] > 1 ? width * (row_bytes + width * sizeof(T)) : 0;
  return {(first.local_rows() + width) * row_bytes + x_bytes + 2 * panel_bytes + exchange_bytes,
          exchange_bytes + (shape[1] > 1 ? panel_bytes : 0), HostSlabs<T>::bytes(sequence),
          panel_bytes + width * row_bytes};
}

/// A catch-up update does (slab columns) / 4 operations per byte of panel that it loads, so an H100
/// needs slabs of 4096 columns to hide the copies. Wider slabs cost host memory, as the host holds
/// one slab more than the device lacks.
template <class T>
SlabLayout Lu<T>::slabs_within(std::int64_t n, std::int64_t nb, GridShape shape,
                               double device_bytes) {
  constexpr double share_of_device = 1.0 / 8;
  const auto need = [&](SlabLayout slabs) { return bytes(n, nb, shape, slabs).device; };
  // Rounds of the cyclic distribution in which every process column gets a whole block.
  const auto rounds = static_cast<int>(n / nb / shape[1]);
  if (need({}) <= device_bytes || rounds < 2) return {};
  const int blocks = std::clamp(
      static_cast<int>(share_of_device * rounds * device_bytes / need({})), 1, rounds / 2);
  const auto too_few = [&](int count) { return need({count, blocks * shape[1]}) > device_bytes; };
  return {*std::ranges::partition_point(std::views::iota(2, rounds / blocks), too_few),
          blocks * shape[1]};
}

template <class T>
std::vector<Slab<T>> Lu<T>::system() const {
  std::vector<Slab<T>> all;
  const int width = sequence_.slab_columns();
  const int count = sequence_.slabs().count;
  for (int index = 0; index < count && width > 0; ++index) {
    all.push_back({index * width, index == slabs_.current() ? on_device().column_range(0, width)
                                                            : slabs_.slab(index)});
  }
  all.push_back({count * width, on_device().column_range(width, on_device().columns)});
  return all;
}

template <class T>
void Lu<T>::use_engines(const GemmEngineFactory<T>& factory) {
  if (auto engine = factory(schedule_.update_stream().raw(), GemmRole::trailing_update)) {
    update_engine_ = std::move(engine);
  }
  if (has_persistent_gemm()) factorizer_.pivoting().use_whole_device();
  for (const auto& [stream, role] : {std::pair{&schedule_.panel_stream(), GemmRole::panel},
                                     std::pair{&schedule_.row_stream(), GemmRole::trsm}}) {
    auto engine = factory(stream->raw(), role);
    stream->kernels().use_for_large_gemms(engine.get());
    if (engine) other_engines_.push_back(std::move(engine));
  }
}

template <class T>
void Lu<T>::reserve_sms(int count) {
  update_engine_->reserve_sms(count);
  for (const auto& engine : other_engines_) engine->reserve_sms(count);
}

template <class T>
double Lu<T>::emulated_flops() {
  double flops = update_engine_->emulated_flops();
  for (const auto& engine : other_engines_) flops += engine->emulated_flops();
  return flops;
}

template <class T>
void Lu<T>::factor(const Observer& observer) {
  const RowMoves none;
  prepared_update_ = -1;
  schedule_.run(*this, [&](std::int64_t update, double done) {
    observer(sequence_[update].is_catch_up ? none : panel_of(update).moves.host(), done);
  });
}

template <class T>
void Lu<T>::next_slab() {
  slabs_.advance(on_device().column_range(0, sequence_.slab_columns()));
}

template <class T>
void Lu<T>::factor_panel(std::int64_t update) {
  Panel<T>& panel = panel_of(update);
  if (sequence_[update].is_catch_up) {
    slabs_.load(panel);
    return;
  }
  const Columns own = sequence_.own(sequence_[update]);
  const Matrix<T> columns = on_device().column_range(own.begin, own.end);
  MatrixKernels<T>& kernels = schedule_.panel_stream().kernels();
  kernels.copy(columns.row_range(panel.first_row(), columns.rows), panel.local_panel());
  factorizer_.factor(panel);
  if (distribution_.rows.owns(panel.start())) {
    kernels.copy(panel.top(), columns.row_range(panel.first_row(), panel.first_lower_row()));
  }
}

template <class T>
void Lu<T>::finish_panel(std::int64_t update) {
  Panel<T>& panel = panel_of(update);
  read_pivots(panel);
  if (sequence_[update].is_catch_up) return;
  panel_exchange_.displace(panel.moves, panel.local_panel());
  slabs_.save(panel);
}

template <class T>
Message Lu<T>::panel_message(std::int64_t update) {
  const Panel<T>& panel = panel_of(update);
  return {panel.message(), panel.message_bytes()};
}

template <class T>
void Lu<T>::receive_panel(std::int64_t update) {
  read_pivots(panel_of(update));
}

template <class T>
void Lu<T>::read_pivots(Panel<T>& panel) {
  Stream& stream = schedule_.panel_stream().raw();
  std::vector<std::int64_t> pivots(panel.width());
  stream.copy(pivots.data(), panel.pivots(), pivots.size() * sizeof(std::int64_t));
  stream.synchronize();
  panel.moves.set(plan_row_moves(distribution_, panel.start(), pivots), stream);
}

/// Applies the panel's row swaps, and computes U12 = inv(L11) A12. Every process row repeats the
/// TRSM. Dividing its columns among them needs another all-gather, which on H100s is predicted to
/// cost as much as it saves.
template <class T>
void Lu<T>::prepare_rows(std::int64_t update, Columns columns) {
  const Panel<T>& panel = panel_of(update);
  const Matrix<T> a = on_device()
                          .row_range(panel.first_row(), on_device().rows)
                          .column_range(columns.begin, columns.end);
  const Matrix<T> u = u_.view().block(0, columns.begin, panel.width(), a.columns);
  TimedStream<T>& stream = schedule_.row_stream();
  stream.timed(Phase::swap, [&] {
    row_exchange_.gather_pivots(panel.moves, a, u);
    row_exchange_.displace(panel.moves, a);
  });
  stream.timed(Phase::trsm, [&] {
    stream.kernels().solve_unit_lower(panel.top(), u);
    if (distribution_.rows.owns(panel.start())) stream.kernels().copy(u, a.row_range(0, u.rows));
  });
}

template <class T>
void Lu<T>::trailing_gemm(TimedStream<T>& stream, std::int64_t update, Columns columns) {
  const Panel<T>& panel = panel_of(update);
  const Matrix<T> l = panel.lower();
  const Matrix<T> u = u_.view().row_range(0, l.columns).column_range(columns.begin, columns.end);
  const Matrix<T> a = on_device().block(panel.first_lower_row(), columns.begin, l.rows, u.columns);
  // The update engine may be working with the previous panel while another stream is ahead of it.
  if (&stream != &schedule_.update_stream()) return stream.kernels().subtract_gemm(a, l, u);
  if (std::exchange(prepared_update_, update) != update) update_engine_->prepare(l);
  update_engine_->subtract_prepared(a, u);
}

template <class T>
void Lu<T>::solve() {
  TimedStream<T>& stream = schedule_.update_stream();
  stream.timed(Phase::solve, [&] {
    // Back substitution solves [U b] [x; -1] = 0.
    const Matrix<T> x = as_row(x_.data(), distribution_.local_columns());
    stream.kernels().fill(x, 0);
    stream.kernels().fill(x.column_range(distribution_.columns.local(distribution_.n), x.columns),
                          -1);
    substitution_.solve(Triangle::upper, system(), x.data);
  });
  stream.raw().synchronize();
}

template <class T>
LuProfile Lu<T>::take_profile() {
  LuProfile profile = schedule_.take_profile();
  profile.pivot = factorizer_.transfers();
  profile.pivot_suspensions = factorizer_.pivoting().suspensions();
  profile.swap = row_exchange_.transfers();
  profile.swap += panel_exchange_.transfers();
  profile.solve = substitution_.transfers();
  profile.paging = slabs_.transfers();
  return profile;
}

template class Lu<double>;

}  // namespace assay::dense
