#include "benchmarks/hpl_mxp/factors.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "benchmarks/hpl_mxp/diagonal.hpp"

namespace assay::hpl_mxp {
namespace {

using dense::Phase;
using dense::TimedStream;

/// Pads the last block to a size that suits cuBLAS, as far as NB allows. The added rows and columns
/// are the identity's, so they do not change the factors of the original matrix.
dense::Distribution with_aligned_end(dense::Distribution distribution) {
  // With a GPU's wide blocks, padding to a multiple of 128 gains up to 13% on an H200.
  const int unit = distribution.rows.nb >= 1024 ? 128 : block_unit;
  const std::int64_t aligned = (distribution.n + unit - 1) / unit * unit;
  distribution.n = std::min(aligned, distribution.steps() * distribution.rows.nb);
  return distribution;
}

/// The sizes of a rank's GEMM operands in the first step, where they are largest.
struct OperandBytes {
  OperandBytes(const dense::Distribution& distribution, const Packings& packings)
      : nb(distribution.width(0)),
        columns(distribution.columns.local(distribution.n)),
        inverse(packings.panel.bytes(nb, nb)),
        lower(packings.lower.bytes(distribution.local_rows(), nb)),
        a21(packings.panel.bytes(distribution.local_rows(), nb)),
        a12(packings.panel.bytes(nb, columns)),
        rows(packings.upper.bytes(nb, columns)),
        upper_block(packings.upper.bytes(nb, nb + Packing::max_padding)) {}

  std::int64_t panel() const { return 2 * inverse + lower; }
  std::int64_t upper() const { return (columns + nb - 1) / nb * upper_block; }

  int nb;
  int columns;
  std::int64_t inverse;
  std::int64_t lower;
  std::int64_t a21;
  std::int64_t a12;
  std::int64_t rows;
  std::int64_t upper_block;
};

/// Calls body(begin, end) for up to eight bands of a triangular operand. Skipping each band's
/// zeros saves 3/8 of the GEMM with four bands, and 7/16 with eight.
template <class Body>
void for_bands(int order, const Body& body) {
  const int bands = order >= 4096 ? 8 : 4;
  const int band = (order + 64 * bands - 1) / (64 * bands) * 64;
  for (int begin = 0; begin < order; begin += band) body(begin, std::min(order, begin + band));
}

}  // namespace

Factors::Factors(Device& device, Transport& transport, const dense::Grid& grid,
                 const dense::Distribution& distribution, Precision precision,
                 const dense::MatrixKernelsFactory<float>& dense, const MatrixKernelsFactory& mixed)
    : given_(distribution),
      distribution_(with_aligned_end(distribution)),
      packings_(precision),
      a_(device, distribution_.local_rows(), distribution_.columns.local(distribution_.n)),
      diagonal_(device, 3 * distribution_.width(0), distribution_.width(0)),
      x_(device, matrix().columns),
      schedule_(device, transport, grid, {distribution_, a_.view().columns},
                OperandBytes(distribution_, packings_).panel(), dense),
      inverses_channel_(device, transport, grid.column, schedule_.panel_stream().raw(),
                        2 * OperandBytes(distribution_, packings_).inverse,
                        schedule_.last_update()),
      upper_channel_(device, transport, grid.column, schedule_.row_stream().raw(),
                     OperandBytes(distribution_, packings_).rows, schedule_.last_update()),
      substitution_(device, transport, grid, distribution, schedule_.update_stream(),
                    schedule_.last_update(), std::bind_front(&Factors::solve_block, this)) {
  for (TimedStream<float>* stream :
       {&schedule_.panel_stream(), &schedule_.row_stream(), &schedule_.update_stream()}) {
    kernels_.at(static_cast<int>(stream->priority())) = mixed(device, stream->raw(), precision);
  }
  const bool is_single_rank = grid.all.size() == 1;
  if (has_persistent_gemm() && (is_single_rank || transport.is_queued())) {
    kernels_on(schedule_.update_stream())
        .reserve_sms(is_single_rank ? SmReservation::for_diagonal_block
                                    : SmReservation::for_transfers);
  }
  dense::MatrixKernels<float>& kernels = schedule_.panel_stream().kernels();
  // The diagonal blocks may use TF32, as none of the low precisions has more digits than TF32.
  if (precision != Precision::fp32) kernels.allow_tf32();
  // Zero the buffers, as their padding is broadcast too, and a CPU's pages should be mapped before
  // the timed solve.
  const auto zeros = [&](std::int64_t bytes) {
    Buffer<std::byte> memory(device, bytes);
    constexpr int line = Channel::broadcast_unit_bytes / sizeof(float);
    const auto lines = static_cast<int>(bytes / Channel::broadcast_unit_bytes);
    kernels.fill({reinterpret_cast<float*>(memory.data()), lines, line, line}, 0);
    return memory;
  };
  const OperandBytes sizes(distribution_, packings_);
  for (Buffer<std::byte>& panel : panels_) panel = zeros(sizes.panel());
  rounded_columns_ = zeros(sizes.a21);
  rounded_rows_ = zeros(sizes.a12);
  upper_ = zeros(sizes.upper());
  kernels.fill(diagonal_.view(), 0);
  kernels_on(schedule_.update_stream()).plan_updates(a_.view(), sizes.nb);
  kernels.fill(a_.view(), 0);
  const int added = std::min(a_.view().rows - matrix().rows, a_.view().columns - matrix().columns);
  const Matrix corner = a_.view().block(matrix().rows, matrix().columns, added, added);
  // Sets the padding's diagonal to 1, by viewing it as one column.
  kernels.fill({corner.data, added, 1, corner.stride + 1}, 1);
  schedule_.panel_stream().raw().synchronize();
}

dense::LuBytes Factors::bytes(std::int64_t n, std::int64_t nb, dense::GridShape shape,
                              Precision precision) {
  const dense::Distribution first = with_aligned_end({n, {nb, shape[0], 0}, {nb, shape[1], 0}});
  const OperandBytes sizes(first, Packings(precision));
  const std::int64_t values = (first.local_rows() + 1) * dense::padded(sizes.columns) +
                              3 * dense::padded(sizes.nb) * sizes.nb;
  const std::int64_t operands = 2 * sizes.panel() + sizes.a21 + sizes.a12 + sizes.upper();
  const std::int64_t staging =
      (shape[0] > 1 ? 2 * sizes.inverse + sizes.rows : 0) + (shape[1] > 1 ? sizes.panel() : 0);
  return {static_cast<double>(values) * sizeof(float) + static_cast<double>(operands),
          static_cast<double>(staging), 0,
          static_cast<double>(sizeof(float)) * sizes.nb * (first.local_rows() + sizes.columns)};
}

void Factors::load(const dense::Entries& entries) {
  schedule_.update_stream().kernels().generate(entries, matrix());
  schedule_.update_stream().raw().synchronize();
}

void Factors::factor(const std::function<void(double)>& progress) {
  schedule_.run(*this, [&](std::int64_t /*step*/, double done) { progress(done); });
}

Factors::Panel Factors::panel_of(std::int64_t step) const {
  const int width = distribution_.width(step);
  const int rows = a_.view().rows - distribution_.rows.local(distribution_.start(step + 1));
  const std::int64_t inverse = packings_.panel.bytes(width, width);
  std::byte* const memory = panels_[step % 2].data();
  return {packings_.panel.place(memory, width, width),
          packings_.panel.place(memory + inverse, width, width),
          packings_.lower.place(memory + 2 * inverse, rows, width),
          {memory, 2 * inverse},
          {memory + inverse, inverse + packings_.lower.bytes(rows, width)}};
}

void Factors::broadcast_down(dense::TimedChannel& timed_channel, std::int64_t step,
                             dense::Message message) {
  const std::int64_t start = distribution_.start(step);
  timed_channel.use(distribution_.rows.owns(start) ? 0 : message.bytes, [&](Channel& channel) {
    channel.broadcast(message.data, message.bytes, distribution_.rows.owner(start));
  });
}

/// A11 = L11 U11, and L21 = A21 inv(U11).
void Factors::factor_panel(std::int64_t step) {
  TimedStream<float>& stream = schedule_.panel_stream();
  MixedKernels& kernels = kernels_on(stream);
  const Panel panel = panel_of(step);
  const std::int64_t start = distribution_.start(step);
  const int width = distribution_.width(step);
  const int left = distribution_.columns.local(start);
  inverses_channel_.on_root(distribution_.rows.owns(start), {}, [&] {
    const auto part = [&](int index) {
      return diagonal_.view().block(index * distribution_.width(0), 0, width, width);
    };
    const SquareBlock block{part(0),
                            a_.view().block(distribution_.rows.local(start), left, width, width),
                            part(1), part(2)};
    stream.kernels().copy(block.factors, block.values);
    factor_diagonal(stream.kernels(), kernels, block);
    kernels.keep_inverses(block);
    kernels.round(block.lower_inverse, panel.lower_inverse);
    kernels.round(block.upper_inverse, panel.upper_inverse);
  });
  broadcast_down(inverses_channel_, step, panel.down);

  const Matrix a =
      a_.view().block(a_.view().rows - panel.lower.rows, left, panel.lower.rows, width);
  const Operand rounded = packings_.panel.place(rounded_columns_.data(), a.rows, width);
  kernels.round(a, rounded);
  for_bands(width, [&](int begin, int end) {
    kernels.multiply(a.column_range(begin, end), 1, rounded.block(0, 0, a.rows, end),
                     panel.upper_inverse.block(0, begin, end, end - begin), 0);
  });
  kernels.round(a, panel.lower);
}

/// U12 = inv(L11) A12
void Factors::prepare_rows(std::int64_t step, dense::Columns columns) {
  TimedStream<float>& stream = schedule_.row_stream();
  const std::int64_t start = distribution_.start(step);
  const int width = distribution_.width(step);
  const int count = columns.end - columns.begin;
  const OperandBytes sizes(distribution_, packings_);
  std::byte* const memory = upper_.data() + columns.begin / sizes.nb * sizes.upper_block;
  if (std::exchange(prepared_step_, step) != step) prepared_.clear();
  const Operand upper = prepared_[columns.begin] = packings_.upper.place(memory, width, count);
  upper_channel_.on_root(distribution_.rows.owns(start), {.size = 1.0 * count}, [&] {
    stream.timed(Phase::trsm, [&] {
      MixedKernels& kernels = kernels_on(stream);
      const Operand inverse = panel_of(step).lower_inverse;
      const Matrix a =
          a_.view().block(distribution_.rows.local(start), columns.begin, width, count);
      const Operand rounded = packings_.panel.place(rounded_rows_.data(), width, count);
      kernels.round(a, rounded);
      for_bands(width, [&](int begin, int end) {
        kernels.multiply(a.row_range(begin, end), 1, inverse.block(begin, 0, end - begin, end),
                         rounded.block(0, 0, end, count), 0);
      });
      kernels.round(a, upper);
    });
  });
}

void Factors::broadcast_rows(std::int64_t step, dense::Columns columns) {
  if (upper_channel_.is_single_rank()) return;
  const Operand& upper = prepared_.at(columns.begin);
  schedule_.row_stream().timed(Phase::broadcast, [&] {
    broadcast_down(upper_channel_, step,
                   {upper.largest, packings_.upper.bytes(upper.rows, upper.columns)});
  });
}

void Factors::trailing_gemm(TimedStream<float>& stream, std::int64_t step, dense::Columns columns) {
  if (step < skipped_updates_) return;
  const Operand l = panel_of(step).lower;
  const auto& [first, upper] = *std::prev(prepared_.upper_bound(columns.begin));
  const Operand u = upper.block(0, columns.begin - first, l.columns, columns.end - columns.begin);
  MixedKernels& kernels = kernels_on(stream);
  if (std::exchange(updated_step_, step) != step) kernels.prepare_updates(l);
  kernels.update(a_.view().block(a_.view().rows - l.rows, columns.begin, l.rows, u.columns), l, u);
}

/// Solves with a diagonal block by a TRMV with its stored inverse. All rows are then independent,
/// whereas substitution would be sequential.
void Factors::solve_block(dense::Triangle triangle, const Matrix& inverses, float* x) {
  TimedStream<float>& stream = schedule_.update_stream();
  const Matrix spare = diagonal_.view().block(0, 0, 1, inverses.rows);
  stream.kernels().copy(dense::as_row(x, inverses.rows), spare);
  kernels_on(stream).multiply_triangle(x, triangle, inverses, spare.data);
}

void Factors::solve(const double* v, double* z) {
  TimedStream<float>& stream = schedule_.update_stream();
  stream.timed(Phase::solve, [&] {
    for (std::int64_t k = 0; k < given_.steps(); ++k) {
      const std::int64_t start = given_.start(k);
      if (!given_.rows.owns(start) || !given_.columns.owns(start)) continue;
      kernels_on(stream).narrow(v + given_.rows.local(start),
                                x_.data() + given_.columns.local(start), given_.width(k));
    }
    substitution_.solve(dense::Triangle::unit_lower, {{0, matrix()}}, x_.data());
    substitution_.solve(dense::Triangle::upper, {{0, matrix()}}, x_.data());
    kernels_on(stream).widen(x_.data(), z, matrix().columns);
  });
  stream.raw().synchronize();
}

void Factors::zero_tile(std::int64_t blocks) {
  const std::int64_t n = given_.n;
  const std::int64_t side = std::min(blocks * given_.width(0), (n + 1) / 2);
  const std::int64_t first = std::min(side, n - side);
  const int left = given_.columns.local(first);
  TimedStream<float>& stream = schedule_.update_stream();
  stream.kernels().fill(
      matrix().block(0, left, given_.rows.local(side), given_.columns.local(first + side) - left),
      0);
  stream.raw().synchronize();
}

dense::LuProfile Factors::take_profile() {
  dense::LuProfile profile = schedule_.take_profile();
  profile.broadcast += inverses_channel_.transfers();
  profile.broadcast += upper_channel_.transfers();
  profile.solve = substitution_.transfers();
  return profile;
}

}  // namespace assay::hpl_mxp
