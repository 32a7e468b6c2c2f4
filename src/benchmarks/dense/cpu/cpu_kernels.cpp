#include "benchmarks/dense/cpu/cpu_kernels.hpp"

#include <algorithm>

#include "benchmarks/dense/cpu/cpu_engines.hpp"
#include "benchmarks/dense/cpu/generated.hpp"
#include "benchmarks/dense/cpu/micro_kernels.hpp"
#include "platform/backend/cpu/blas.hpp"
#include "platform/device/row_bands.hpp"

namespace assay::dense {
namespace {

/// The number of row bands into which a GEMM is cut, with one tile per thread. The BLAS packs each
/// tile's operands, so the squarest tiles cost least.
int row_bands(int rows, int columns, int threads) {
  const auto edge = [&](int bands) { return 1.0 * rows / bands + 1.0 * columns * bands / threads; };
  int best = 1;
  for (int bands = 2; bands <= threads; ++bands) {
    if (threads % bands == 0 && edge(bands) < edge(best)) best = bands;
  }
  return best;
}

/// The first item of part `index`, when `count` items are divided into `parts`. Parts begin at
/// multiples of 16, so on cache lines.
constexpr int part_start(int count, int index, int parts) {
  return index == parts ? count : static_cast<int>(std::int64_t{count} * index / parts / 16 * 16);
}

template <class T>
int stride_of(const Matrix<T>& a) {
  return static_cast<int>(a.stride);
}

template <class T>
class CpuKernels final : public MatrixKernels<T> {
 public:
  explicit CpuKernels(ThreadTeam& team) : team_(team) {}

  std::map<std::string, std::string> libraries() const override { return blas_.libraries(); }

  void generate(const Entries& entries, const Matrix<T>& a) override {
    if (a.is_row_major()) {
      const RowBands bands{a.rows, team_.size(), band_height};
      team_.run({[&](int thread) { return bands.count_of(thread); },
                 [&](int owner, int index) {
                   const int band = bands.band(owner, index);
                   store_rows(entries, bands.top(band), bands.bottom(band), a);
                 }});
      return;
    }
    for_lines(a.columns, a.rows, [=](int begin, int end) {
      for (int j = begin; j < end; ++j) {
        for (int i = 0; i < a.rows; ++i) *a.at(i, j) = static_cast<T>(entries(i, j));
      }
    });
  }

  void sum_generated(const Entries& entries, int rows, int columns, const double* x, double* ax,
                     double* magnitudes) override {
    team_.for_ranges(rows, band_height, [=](int begin, int end) {
      sum_rows(entries, begin, end, columns, x, ax, magnitudes);
    });
  }

  void fill(const Matrix<T>& a, T value) override {
    const Matrix<T> lines = a.is_row_major() ? a : a.transposed();
    for_lines(lines.rows, lines.columns, [=](int begin, int end) {
      for (int i = begin; i < end; ++i) std::fill_n(lines.at(i, 0), lines.columns, value);
    });
  }

  void copy(const Matrix<T>& from, const Matrix<T>& to) override {
    if (from.is_row_major() && to.is_row_major()) {
      copy_rows(from, nullptr, to, nullptr, from.rows);
      return;
    }
    // Transposes in bands of rows, so that each cache line is fully used before it is evicted.
    constexpr int band = 32;
    for_lines(
        from.rows, from.columns,
        [=](int begin, int end) {
          for (int first = begin; first < end; first += band) {
            const int last = std::min(end, first + band);
            for (int j = 0; j < from.columns; ++j) {
              for (int i = first; i < last; ++i) *to.at(i, j) = *from.at(i, j);
            }
          }
        },
        band);
  }

  void copy_rows(const Matrix<T>& from, const int* from_rows, const Matrix<T>& to,
                 const int* to_rows, int count) override {
    const auto row = [](const int* rows, int i) { return rows != nullptr ? rows[i] : i; };
    if (from.is_row_major() && to.is_row_major()) {
      for_lines(count, from.columns, [=](int begin, int end) {
        for (int i = begin; i < end; ++i) {
          std::copy_n(from.at(row(from_rows, i), 0), from.columns, to.at(row(to_rows, i), 0));
        }
      });
      return;
    }
    for_lines(from.columns, count, [=](int begin, int end) {
      for (int j = begin; j < end; ++j) {
        for (int i = 0; i < count; ++i) *to.at(row(to_rows, i), j) = *from.at(row(from_rows, i), j);
      }
    });
  }

  void multiply(const Matrix<T>& c, T alpha, const Matrix<T>& a, const Matrix<T>& b,
                T beta) override {
    const int threads = team_.size();
    if (std::int64_t{c.rows} * c.columns < min_task_values) return gemm(c, alpha, a, b, beta);
    const int down = row_bands(c.rows, c.columns, threads);
    const int across = threads / down;
    team_.run({[](int /*thread*/) { return 1; },
               [&](int tile, int /*index*/) {
                 const int top = part_start(c.rows, tile / across, down);
                 const int bottom = part_start(c.rows, tile / across + 1, down);
                 const int left = part_start(c.columns, tile % across, across);
                 const int right = part_start(c.columns, tile % across + 1, across);
                 gemm(c.row_range(top, bottom).column_range(left, right), alpha,
                      a.row_range(top, bottom), b.column_range(left, right), beta);
               }});
  }

  std::unique_ptr<GemmEngine<T>> make_engine(Device& device, GemmRole role,
                                             GemmSize largest) override {
    if (role == GemmRole::trailing_update) return make_packed_engine<T>(device, largest);
    return std::make_unique<ThinKernels<T>>(team_);
  }

  void subtract_gemv(T* y, const Matrix<T>& a, const T* x) override {
    if (a.empty()) return;
    // The BLAS may sum a row in another order if the row ends a call, so every call has 16 rows.
    constexpr int rows = 16;
    for_lines(
        a.rows, a.columns,
        [&](int begin, int end) {
          for (int i = begin; i < end; i += rows) {
            blas_.gemv('T', a.columns, std::min(rows, end - i), T{-1}, a.at(i, 0), stride_of(a), x,
                       y + i);
          }
        },
        rows);
  }

  void solve_unit_lower(const Matrix<T>& l, const Matrix<T>& b) override {
    thin_.solve_unit_lower(l, b);
  }

  void solve_upper(const Matrix<T>& u, T* x) override {
    blas_.trsv_transposed_lower(u.rows, u.data, stride_of(u), x);
  }

 private:
  void gemm(const Matrix<T>& result, T alpha, const Matrix<T>& left, const Matrix<T>& right,
            T beta) const {
    if (result.empty()) return;
    const auto [c, a, b] = GemmOperands<T>(result, left, right);
    blas_.gemm(a.is_row_major() ? 'T' : 'N', b.is_row_major() ? 'T' : 'N', c.rows, c.columns,
               a.columns, alpha, a.data, stride_of(a), b.data, stride_of(b), beta, c.data,
               stride_of(c));
  }

  /// Divides `count` rows or columns of this length among the threads, in multiples of `unit`.
  void for_lines(int count, int length, const std::function<void(int, int)>& body, int unit = 1) {
    if (length > 0) team_.for_ranges(count, (min_task_values / length / unit + 1) * unit, body);
  }

  ThreadTeam& team_;
  ThinKernels<T> thin_{team_};
  const Blas& blas_ = blas();
};

}  // namespace

template <class T>
std::unique_ptr<MatrixKernels<T>> make_cpu_kernels(ThreadTeam& team) {
  return std::make_unique<CpuKernels<T>>(team);
}

template std::unique_ptr<MatrixKernels<double>> make_cpu_kernels(ThreadTeam&);
template std::unique_ptr<MatrixKernels<float>> make_cpu_kernels(ThreadTeam&);

extern "C" const decltype(make_kernels<double>)::Factory assay_cpu_dense_fp64 =
    [](Device& device, Stream& /*stream*/) -> decltype(make_kernels<double>)::Made {
  return make_cpu_kernels<double>(*device.team());
};

extern "C" const decltype(make_kernels<float>)::Factory assay_cpu_dense_fp32 =
    [](Device& device, Stream& /*stream*/) -> decltype(make_kernels<float>)::Made {
  return make_cpu_kernels<float>(*device.team());
};

}  // namespace assay::dense
