#include "benchmarks/dense/cpu/cpu_engines.hpp"

#include <algorithm>
#include <limits>

#include "benchmarks/dense/cpu/micro_kernels.hpp"
#include "platform/device/row_bands.hpp"

namespace assay::dense {
namespace {

constexpr int whole_units(int count, int unit) { return (count + unit - 1) / unit * unit; }

/// Packs `from` on all threads.
template <class T>
void pack_on(ThreadTeam& team, const MicroKernels<T>& kernels, const Matrix<T>& from,
             const Slivers<T>& to) {
  const int unit = whole_units(min_task_values / from.rows + 1, to.width);
  team.for_ranges(from.columns, unit, [&](int begin, int end) {
    kernels.pack(from.column_range(begin, end), to.from(begin));
  });
}

template <class T>
class PackedEngine final : public GemmEngine<T> {
 public:
  PackedEngine(Device& device, GemmSize largest)
      : team_(*device.team()),
        max_rows_(largest.rows),
        max_columns_(largest.columns),
        a_memory_(mapped(device, RowBands{largest.rows, 1, band_height}.count(),
                         band_height * largest.inner)),
        b_memory_(mapped(device, largest.columns + 2 * kernels_.columns, largest.inner)) {}

  int max_rows() const override { return max_rows_; }
  bool runs_in_background() const override { return true; }

  void prepare(const Matrix<T>& a) override {
    team_.finish();
    a_ = a;
    used_columns_ = 0;
    const RowBands bands{a.rows, team_.size(), band_height};
    team_.run({[&](int thread) { return bands.count_of(thread); },
               [&](int owner, int index) {
                 const int band = bands.band(owner, index);
                 kernels_.pack(a.row_range(bands.top(band), bands.bottom(band)).transposed(),
                               packed_band(band));
               }});
  }

  void subtract_prepared(const Matrix<T>& c, const Matrix<T>& b) override {
    if (c.empty() || b.empty()) return;
    if (!c.is_row_major()) return ThinKernels<T>(team_).subtract_gemm(c, a_, b);
    if (used_columns_ + b.columns > max_columns_ + kernels_.columns) {
      team_.finish();
      used_columns_ = 0;
    }
    const Slivers<T> packed = packed_b().from(used_columns_);
    used_columns_ += whole_units(b.columns, kernels_.columns);
    pack_on(team_, kernels_, b, packed);
    queue_tiles(c, packed);
  }

 private:
  /// A longer inner dimension would leave room for too few columns of B in the L2 cache.
  static constexpr int max_pass = 384;

  /// Memory whose pages are mapped now, and spread over the threads' NUMA nodes.
  Buffer<T> mapped(Device& device, int lines, std::int64_t length) const {
    Buffer<T> memory(device, lines * length, Memory::staging);
    team_.for_ranges(lines, 1, [&](int begin, int end) {
      std::fill(memory.data() + begin * length, memory.data() + end * length, 0);
    });
    return memory;
  }

  Slivers<T> packed_band(int band) const {
    return Slivers<T>::packed(a_memory_.data(), a_.columns, kernels_.rows).from(band * band_height);
  }
  Slivers<T> packed_b() const {
    return Slivers<T>::packed(b_memory_.data(), a_.columns, kernels_.columns);
  }

  /// A tile is one band of rows by one chunk of columns. A thread goes through all of its bands
  /// before it takes the next chunk, so that the chunk of B stays in its L2 cache.
  void queue_tiles(const Matrix<T>& c, const Slivers<T>& b) {
    const RowBands bands{c.rows, team_.size(), band_height};
    const int passes = (b.rows + max_pass - 1) / max_pass;
    const int pass = (b.rows + passes - 1) / passes;
    const int most = whole_units(kernels_.cached_values / pass, b.width);
    const int chunks = (c.columns + most - 1) / most;
    const int chunk = whole_units((c.columns + chunks - 1) / chunks, b.width);
    const auto tile = [=, this](int owner, int index) {
      const int band = bands.band(owner, index % bands.count_of(owner));
      const int next = band + bands.threads < bands.count() ? band + bands.threads : owner;
      const int left = std::min(c.columns, index / bands.count_of(owner) * chunk);
      const Matrix<T> part = c.row_range(bands.top(band), bands.bottom(band))
                                 .column_range(left, std::min(c.columns, left + chunk));
      for (int begin = 0; begin < b.rows; begin += pass) {
        const int end = std::min(b.rows, begin + pass);
        kernels_.subtract(
            part, packed_band(band).row_range(begin, end), b.from(left).row_range(begin, end),
            end < b.rows ? packed_band(band).row_range(end, b.rows).data : packed_band(next).data);
      }
    };
    team_.queue({[&](int thread) { return bands.count_of(thread) * chunks; }, tile});
  }

  ThreadTeam& team_;
  MicroKernels<T> kernels_ = micro_kernels<T>();
  int max_rows_;
  int max_columns_;
  Buffer<T> a_memory_;
  Buffer<T> b_memory_;
  Matrix<T> a_;
  int used_columns_ = 0;  ///< The columns of b_memory_ that queued tiles may still read.
};

}  // namespace

template <class T>
std::unique_ptr<GemmEngine<T>> make_packed_engine(Device& device, GemmSize largest) {
  return std::make_unique<PackedEngine<T>>(device, largest);
}

template <class T>
Slivers<T> ThinKernels<T>::pack(const Matrix<T>& from, int width, std::vector<T>& memory) {
  const std::int64_t values = std::int64_t{from.rows} * whole_units(from.columns, width);
  if (values > std::ssize(memory)) memory.resize(values);
  const auto packed = Slivers<T>::packed(memory.data(), from.rows, width);
  pack_on(team_, kernels_, from, packed);
  return packed;
}

template <class T>
int ThinKernels<T>::task_columns(std::int64_t terms) const {
  // These multiply-adds take about 10 microseconds.
  constexpr int min_task_terms = 1 << 18;
  return whole_units(static_cast<int>(min_task_terms / terms) + 1, kernels_.columns);
}

template <class T>
void ThinKernels<T>::subtract_prepared(const Matrix<T>& c, const Matrix<T>& b) {
  if (c.empty() || b.empty()) return;
  // The BLAS's column-major operands are the transposes of those that the MicroKernels need.
  const GemmOperands<T> operands(c, a_, b);
  const Matrix<T> result = operands.c.transposed();
  const Matrix<T> wide = operands.a.transposed();
  const int width = kernels_.columns;
  const int unpacked = wide.is_row_major() ? wide.columns / width * width : 0;
  const Slivers<T> small = pack(operands.b, kernels_.rows, small_);
  const Slivers<T> edge = pack(wide.column_range(unpacked, wide.columns), width, edge_);
  const Slivers<T> in_place{wide.data, wide.rows, width, wide.stride, width};
  const int unit = task_columns(std::int64_t{result.rows} * wide.rows);
  team_.for_ranges(wide.columns, unit, [&](int begin, int end) {
    for (int j = begin; j < end; j += width) {
      kernels_.subtract(result.column_range(j, std::min(end, j + width)), small,
                        j < unpacked ? in_place.from(j) : edge.from(j - unpacked), nullptr);
    }
  });
}

template <class T>
void ThinKernels<T>::solve_unit_lower(const Matrix<T>& l, const Matrix<T>& b) {
  if (b.empty()) return;
  const int width = kernels_.columns;
  const int whole = b.columns / width * width;
  const Slivers<T> factors = pack(l.transposed(), kernels_.rows, small_);
  const Matrix<T> edge{pack(b.column_range(whole, b.columns), width, edge_).data, b.rows, width,
                       width};
  const int unit = task_columns(std::int64_t{l.rows} * l.rows / 2 + 1);
  team_.for_ranges(b.columns, unit, [&](int begin, int end) {
    for (int j = begin; j < end; j += width) {
      kernels_.solve(factors, j < whole ? b.column_range(j, j + width) : edge);
    }
  });
  for (int i = 0; i < b.rows; ++i) std::copy_n(edge.at(i, 0), b.columns - whole, b.at(i, whole));
}

template std::unique_ptr<GemmEngine<double>> make_packed_engine(Device&, GemmSize);
template std::unique_ptr<GemmEngine<float>> make_packed_engine(Device&, GemmSize);
template class ThinKernels<double>;
template class ThinKernels<float>;

}  // namespace assay::dense
