#include "benchmarks/dense/cuda/cublas_gemm.hpp"
#include "benchmarks/dense/cuda/edges.hpp"
#include "benchmarks/dense/cuda/lines.cuh"
#include "benchmarks/dense/cuda/triangle.cuh"
#include "benchmarks/dense/kernels.hpp"
#include "platform/backend/cuda/runtime/cublas.hpp"

namespace assay::dense {
namespace {

constexpr int threads = 256;

/// Calls body(i, j) for every entry of `a`, with coalesced accesses.
template <class T, class Body>
void for_entries(const cuda::Queue& queue, const Matrix<T>& a, Body body) {
  if (a.is_row_major()) {
    for_lines(queue, a.rows, a.columns, body);
  } else {
    for_lines(queue, a.columns, a.rows, [=] __device__(int j, int i) { body(i, j); });
  }
}

/// Copies a row-major matrix to a column-major one through a shared memory tile, so that both reads
/// and writes are coalesced.
template <class T>
__global__ void transpose_kernel(Matrix<T> from, Matrix<T> to) {
  __shared__ T tile[cuda::warp][cuda::warp + 1];
  cuda::pdl_launch_and_wait();
  const unsigned across = cuda::blocks_for(from.columns, cuda::warp);
  const int top = static_cast<int>(blockIdx.x / across) * cuda::warp;
  const int left = static_cast<int>(blockIdx.x % across) * cuda::warp;
  const int lane = static_cast<int>(threadIdx.x) % cuda::warp;
  const int first = static_cast<int>(threadIdx.x) / cuda::warp;
  for (int i = first; i < cuda::warp && top + i < from.rows; i += threads / cuda::warp) {
    if (left + lane < from.columns) tile[i][lane] = *from.at(top + i, left + lane);
  }
  __syncthreads();
  for (int j = first; j < cuda::warp && left + j < from.columns; j += threads / cuda::warp) {
    if (top + lane < from.rows) *to.at(top + lane, left + j) = tile[lane][j];
  }
}

constexpr int generated_rows = 32;

/// Generates a row-major matrix. A thread takes `generated_rows` entries of one column, and reads
/// that column's data only once.
template <class T>
__global__ void generate_kernel(Entries entries, Matrix<T> a) {
  __shared__ Entries::Row rows[generated_rows];
  cuda::pdl_launch_and_wait();
  const unsigned across = cuda::blocks_for(a.columns, threads);
  const int top = static_cast<int>(blockIdx.x / across) * generated_rows;
  const auto j = static_cast<int>(blockIdx.x % across * threads + threadIdx.x);
  const int count = min(generated_rows, a.rows - top);
  if (static_cast<int>(threadIdx.x) < count) rows[threadIdx.x] = entries.rows[top + threadIdx.x];
  __syncthreads();
  if (j >= a.columns) return;
  const Entries::Column column = entries.columns[j];
  T* const first = a.at(top, j);
#pragma unroll 8
  for (int i = 0; i < count; ++i) first[i * a.stride] = static_cast<T>(entries.at(rows[i], column));
}

/// The value of entry_of(), by the GPU's own conversion, which is faster.
__device__ double converted_entry(std::uint64_t state) {
  return 0.5 - 0x1p-64 * static_cast<double>(state);
}

/// Each warp sums this many rows, which share the loads of each column's data.
constexpr int rows_per_warp = 8;

__global__ void __launch_bounds__(threads)
    sum_generated_kernel(Entries entries, int rows, int columns, const double* x, double* ax,
                         double* magnitudes) {
  cuda::pdl_launch_and_wait();
  const int first = static_cast<int>(cuda::thread_index() / cuda::warp) * rows_per_warp;
  if (first >= rows) return;
  const auto row = [&](int r) { return entries.rows[min(first + r, rows - 1)]; };
  std::uint64_t states[rows_per_warp];
  double sum[rows_per_warp] = {};
  double magnitude[rows_per_warp] = {};
#pragma unroll
  for (int r = 0; r < rows_per_warp; ++r) states[r] = row(r).state;
  const int top = row(0).global;
  const int bottom = row(rows_per_warp - 1).global;
  Entries::Column next_column;
  double next_factor = 0;
  const auto load = [&](int j) {
    if (j >= columns) return;
    next_column = entries.columns[j];
    next_factor = x[j];
  };
  load(static_cast<int>(threadIdx.x) % cuda::warp);
  for (int j = static_cast<int>(threadIdx.x) % cuda::warp; j < columns; j += cuda::warp) {
    const Entries::Column column = next_column;
    const double factor = next_factor;
    load(j + cuda::warp);
    const auto add = [&](const auto& entry_in_row) {
#pragma unroll
      for (int r = 0; r < rows_per_warp; ++r) {
        const double entry = entry_in_row(r);
        sum[r] += entry * factor;
        magnitude[r] += fabs(entry);
      }
    };
    // Testing each entry for the diagonal would take a third of the instructions.
    if (entries.is_random() && (column.global < top || column.global > bottom)) {
      add([&](int r) { return converted_entry(column.jump(states[r])); });
    } else {
      add([&](int r) { return entries.at(row(r), column); });
    }
  }
#pragma unroll
  for (int r = 0; r < rows_per_warp; ++r) {
    for (int distance = cuda::warp / 2; distance > 0; distance /= 2) {
      sum[r] += __shfl_xor_sync(~0U, sum[r], distance);
      magnitude[r] += __shfl_xor_sync(~0U, magnitude[r], distance);
    }
    if (threadIdx.x % cuda::warp != 0 || first + r >= rows) continue;
    ax[first + r] = sum[r];
    magnitudes[first + r] = magnitude[r];
  }
}

template <class T>
class CudaKernels final : public MatrixKernels<T> {
 public:
  using View = Matrix<T>;

  explicit CudaKernels(Stream& stream)
      : queue_(cuda::queue_of(stream)), cublas_(cuda::make_cublas(queue_.stream)) {}

  std::map<std::string, std::string> libraries() const override {
    return {{"cublas", cuda::cublas_version()}};
  }

  void generate(const Entries& entries, const View& a) override {
    if (a.is_row_major()) {
      const unsigned blocks =
          cuda::blocks_for(a.rows, generated_rows) * cuda::blocks_for(a.columns, threads);
      return cuda::launch(queue_, generate_kernel<T>, blocks, threads, entries, a);
    }
    for_entries(queue_, a,
                [=] __device__(int i, int j) { *a.at(i, j) = static_cast<T>(entries(i, j)); });
  }

  void sum_generated(const Entries& entries, int rows, int columns, const double* x, double* ax,
                     double* magnitudes) override {
    cuda::launch(queue_, sum_generated_kernel,
                 cuda::blocks_for(rows, threads / cuda::warp * rows_per_warp), threads, entries,
                 rows, columns, x, ax, magnitudes);
  }

  void fill(const View& a, T value) override {
    for_entries(queue_, a, [=] __device__(int i, int j) { *a.at(i, j) = value; });
  }

  void copy(const View& from, const View& to) override {
    if (from.order == to.order) {
      for_entries(queue_, from, [=] __device__(int i, int j) { *to.at(i, j) = *from.at(i, j); });
      return;
    }
    const unsigned tiles =
        cuda::blocks_for(from.rows, cuda::warp) * cuda::blocks_for(from.columns, cuda::warp);
    const bool by_rows = from.is_row_major();
    cuda::launch(queue_, transpose_kernel<T>, tiles, threads, by_rows ? from : from.transposed(),
                 by_rows ? to : to.transposed());
  }

  void copy_rows(const View& from, const int* from_rows, const View& to, const int* to_rows,
                 int count) override {
    for_lines(queue_, count, from.columns, [=] __device__(int i, int j) {
      *to.at(to_rows != nullptr ? to_rows[i] : i, j) =
          *from.at(from_rows != nullptr ? from_rows[i] : i, j);
    });
  }

  void multiply(const View& result, T alpha, const View& left, const View& right, T beta) override {
    const auto multiply_part = [&](int i, int j, int height, int width) {
      cublas_gemm(cublas_.get(), result.block(i, j, height, width), alpha,
                  left.row_range(i, i + height), right.column_range(j, j + width), beta);
    };
    for_edges_and_rest(result.rows, result.columns, left.columns, sizeof(T), multiply_part);
  }
  void allow_tf32() override {
    cuda::check(cublasSetMathMode(cublas_.get(), CUBLAS_TF32_TENSOR_OP_MATH));
  }

  void subtract_gemv(T* y, const View& a, const T* x) override {
    if (a.empty()) return;
    cuda::check(for_type<T>(cublasDgemv_64, cublasSgemv_64)(cublas_.get(), CUBLAS_OP_T, a.columns,
                                                            a.rows, &minus_one, a.data, a.stride, x,
                                                            1, &one, y, 1));
  }

  /// A recursive TRSM. With cublasDtrsm, HPL is 0.5% slower on an H100 at N = 65536.
  void solve_unit_lower(const View& l, const View& b) override {
    if (b.empty()) return;
    if (l.rows <= max_triangle_order) {
      solve_small_triangle(queue_, l, b);
      return;
    }
    const int half =
        (l.rows + max_triangle_order - 1) / max_triangle_order / 2 * max_triangle_order;
    const int rest = l.rows - half;
    solve_unit_lower(l.block(0, 0, half, half), b.row_range(0, half));
    this->subtract_gemm(b.row_range(half, b.rows), l.block(half, 0, rest, half),
                        b.row_range(0, half));
    solve_unit_lower(l.block(half, half, rest, rest), b.row_range(half, b.rows));
  }

  /// To the column-major cuBLAS, the row-major U is a transposed lower triangle.
  void solve_upper(const View& u, T* x) override {
    cuda::check(for_type<T>(cublasDtrsv_64, cublasStrsv_64)(cublas_.get(), CUBLAS_FILL_MODE_LOWER,
                                                            CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT,
                                                            u.rows, u.data, u.stride, x, 1));
  }

 private:
  static constexpr T one = 1;
  static constexpr T minus_one = -1;

  cuda::Queue queue_;
  cuda::Cublas cublas_;
};

}  // namespace

extern "C" const decltype(make_kernels<double>)::Factory assay_cuda_dense_fp64 =
    [](Device& /*device*/, Stream& stream) -> decltype(make_kernels<double>)::Made {
  return std::make_unique<CudaKernels<double>>(stream);
};

extern "C" const decltype(make_kernels<float>)::Factory assay_cuda_dense_fp32 =
    [](Device& /*device*/, Stream& stream) -> decltype(make_kernels<float>)::Made {
  return std::make_unique<CudaKernels<float>>(stream);
};

}  // namespace assay::dense
