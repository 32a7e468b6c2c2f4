#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <climits>
#include <type_traits>

#include "benchmarks/dense/cuda/lines.cuh"
#include "benchmarks/hpl_mxp/cuda/fp8.cuh"
#include "benchmarks/hpl_mxp/cuda/small_gemms.cuh"
#include "benchmarks/hpl_mxp/cuda/tile_kernel.cuh"
#include "platform/backend/cuda/nccl_group.hpp"
#include "platform/backend/cuda/runtime/cublas.hpp"
#include "platform/backend/cuda/runtime/fp8_gemm.hpp"

namespace assay::hpl_mxp {
namespace {

constexpr int strip_rows = 16;

/// Calls body(i, j, entry) for this thread's part of a column. It loads a whole strip before using
/// any entry, as one load at a time leaves half the memory bandwidth unused.
template <class Body>
__device__ void for_my_entries(const Matrix& a, const Body& body) {
  const auto j = static_cast<int>(cuda::thread_index());
  if (j >= a.columns) return;
  const int step = static_cast<int>(gridDim.y) * strip_rows;
  for (int top = static_cast<int>(blockIdx.y) * strip_rows; top < a.rows; top += step) {
    float strip[strip_rows];
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) strip[k] = top + k < a.rows ? *a.at(top + k, j) : 0;
#pragma unroll
    for (int k = 0; k < strip_rows; ++k) {
      if (top + k < a.rows) body(top + k, j, strip[k]);
    }
  }
}

/// Raises *largest to A's largest magnitude. Non-negative floats sort as their bit patterns do, so
/// an integer atomicMax suffices.
__global__ void largest_kernel(Matrix a, float* largest) {
  cuda::pdl_launch_and_wait();
  float mine = 0;
  for_my_entries(a, [&](int /*i*/, int /*j*/, float entry) { mine = fmaxf(mine, fabsf(entry)); });
  for (int distance = cuda::warp / 2; distance > 0; distance /= 2) {
    mine = fmaxf(mine, __shfl_xor_sync(~0U, mine, distance));
  }
  // Reading first lets nearly all warps skip the atomic.
  if (threadIdx.x % cuda::warp == 0 && mine > __ldcg(largest)) {
    atomicMax(reinterpret_cast<int*>(largest), __float_as_int(mine));
  }
}

template <class Value, bool is_scaled>
__global__ void round_kernel(Matrix from, Operand to) {
  cuda::pdl_launch_and_wait();
  const float scale = is_scaled ? to.scale() : 1;
  for_my_entries(from, [&](int i, int j, float entry) {
    *to.at<Value>(i, j) = static_cast<Value>(entry * scale);
  });
}

/// Writes the GEMM's alpha, with the operands' scales undone, and its beta. The scales exist only
/// on the device, so cuBLAS reads both scalars from device memory.
__global__ void factors_kernel(float alpha, float beta, Operand a, Operand b, float* factors) {
  cuda::pdl_wait();
  factors[0] = alpha / a.scale() / b.scale();
  factors[1] = beta;
}

/// y = (triangle of A) x, with one warp per row.
__global__ void trmv_kernel(float* y, bool is_upper, Matrix a, const float* x) {
  cuda::pdl_launch_and_wait();
  const auto i = static_cast<int>(cuda::thread_index() / cuda::warp);
  if (i >= a.rows) return;
  const int lane = static_cast<int>(threadIdx.x) % cuda::warp;
  const float* const row = a.at(i, 0);
  const int end = is_upper ? a.columns : i;
  float sum = 0;
#pragma unroll 16
  for (int j = (is_upper ? i + 1 : 0) + lane; j < end; j += cuda::warp) sum += row[j] * x[j];
  for (int distance = cuda::warp / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (lane == 0) y[i] = sum + (is_upper ? row[i] : 1) * x[i];
}

template <class Value>
class CudaKernels : public MixedKernels {
 public:
  CudaKernels(Device& device, Stream& stream, cudaDataType type, cublasComputeType_t compute)
      : queue_(cuda::queue_of(stream)),
        chain_queue_{queue_.stream, cuda::queue_of(device).overlap_launches},
        cublas_(cuda::make_cublas(queue_.stream)),
        type_(type),
        compute_(compute),
        factors_(device, 2) {
    if (is_scaled) cuda::check(cublasSetPointerMode(cublas_.get(), CUBLAS_POINTER_MODE_DEVICE));
  }

  void narrow(const double* from, float* to, int count) override {
    cuda::for_each(queue_, count,
                   [=] __device__(std::int64_t i) { to[i] = static_cast<float>(from[i]); });
  }
  void widen(const float* from, double* to, int count) override {
    cuda::for_each(queue_, count, [=] __device__(std::int64_t i) { to[i] = from[i]; });
  }

  void round(const Matrix& from, const Operand& to) override {
    if (from.empty()) return;
    if (is_scaled) find_largest(from, to);
    cuda::launch(queue_, round_kernel<Value, is_scaled>,
                 dense::grid_for_lines(from.rows, from.columns, strip_rows), dense::line_threads,
                 from, to);
  }

  /// The matrices are row-major, so the column-major cuBLAS computes C' = B' A'.
  void multiply(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                float beta) override {
    if (c.empty()) return;
    const float on_host[] = {alpha, beta};
    const float* const factors = is_scaled ? scaled_factors(alpha, beta, a, b) : on_host;
    // cuBLAS 13.1 accesses memory out of bounds if a one-column result spans 2^31 values, so such a
    // GEMM is split.
    const std::int64_t max_rows = c.columns == 1 ? INT_MAX / c.stride : c.rows;
    for (std::int64_t top = 0; top < c.rows; top += max_rows) {
      cuda::check(cublasGemmEx_64(
          cublas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.columns, std::min(max_rows, c.rows - top),
          a.columns, factors, b.data, type_, b.stride, a.at<Value>(top, 0), type_, a.stride,
          factors + 1, c.at(top, 0), CUDA_R_32F, c.stride, compute_, CUBLAS_GEMM_DEFAULT));
    }
  }

  /// On Hopper and later, cuBLAS's tensor core kernels keep one persistent block on each SM.
  bool has_persistent_gemm() const override {
    return on_tensor_cores() && cuda::attribute(cudaDevAttrComputeCapabilityMajor) >= 9;
  }
  void reserve_sms(SmReservation reservation) override {
    cuda::check(cublasSetSmCountTarget(cublas_.get(), gemm_sm_count(reservation)));
  }

  int tile_order() const override { return gpu_tile_order; }
  void factor_tile(const SquareBlock& tile) override {
    cuda::launch(chain_queue_, tile_kernel, 1, tile_threads, tile);
  }
  void multiply_together(dense::MatrixKernels<float>& dense, std::span<const Gemm> gemms) override {
    if (on_tensor_cores() && has_small_gemms_ && std::ranges::all_of(gemms, is_small_gemm)) {
      launch_small_gemms(chain_queue_, gemms);
    } else {
      MixedKernels::multiply_together(dense, gemms);
    }
  }
  void keep_inverses(const SquareBlock& block) override {
    dense::for_lines(queue_, block.order(), block.order(),
                     [=] __device__(int i, int j) { block.keep_inverse(i, j); });
  }
  void multiply_triangle(float* y, dense::Triangle triangle, const Matrix& a,
                         const float* x) override {
    cuda::launch(queue_, trmv_kernel, cuda::blocks_for(a.rows, dense::line_threads / cuda::warp),
                 dense::line_threads, y, triangle == dense::Triangle::upper, a, x);
  }

 protected:
  /// The number of SMs that the trailing GEMM may use. On an H100, leaving 4 SMs for the diagonal
  /// block gains 1 to 4%, and leaving 8 gains less.
  static int gemm_sm_count(SmReservation reservation) {
    const int all = cuda::attribute(cudaDevAttrMultiProcessorCount);
    return std::max(all / 2,
                    all - (reservation == SmReservation::for_transfers ? max_nccl_blocks : 4));
  }
  const cuda::Queue& queue() const { return queue_; }
  void find_largest(const Matrix& from, const Operand& to) {
    cuda::check(cudaMemsetAsync(to.largest, 0, sizeof(float), queue_.stream), "clear a scale");
    cuda::launch(queue_, largest_kernel,
                 dense::grid_for_lines(from.rows, from.columns, 2 * strip_rows),
                 dense::line_threads, from, to.largest);
  }
  /// Returns a device array of alpha, with the operands' scales undone, and beta.
  const float* scaled_factors(float alpha, float beta, const Operand& a, const Operand& b) {
    cuda::launch(queue_, factors_kernel, 1, 1, alpha, beta, a, b, factors_.data());
    return factors_.data();
  }

 private:
  /// Only FP16 operands are scaled, as BF16 and TF32 have FP32's range.
  static constexpr bool is_scaled = std::is_same_v<Value, __half>;

  bool on_tensor_cores() const { return compute_ != CUBLAS_COMPUTE_32F || type_ != CUDA_R_32F; }

  cuda::Queue queue_;
  /// The same stream with dependent launches, for the short kernels of a diagonal block.
  cuda::Queue chain_queue_;
  bool has_small_gemms_ = has_small_gemms();
  cuda::Cublas cublas_;
  cudaDataType type_;
  cublasComputeType_t compute_;
  Buffer<float> factors_;
};

class Fp8Kernels final : public CudaKernels<__half> {
 public:
  Fp8Kernels(Device& device, Stream& stream)
      : CudaKernels(device, stream, CUDA_R_16F, CUBLAS_COMPUTE_32F), fp8_gemm_(device) {}

  void round(const Matrix& from, const Operand& to) override {
    if (from.empty() || to.value_bytes > 1) {
      CudaKernels::round(from, to);
      return;
    }
    find_largest(from, to);
    round_to_fp8(queue(), from, to);
  }
  void multiply(const Matrix& c, float alpha, const Operand& a, const Operand& b,
                float beta) override {
    if (c.empty() || a.value_bytes > 1) {
      CudaKernels::multiply(c, alpha, a, b, beta);
      return;
    }
    // The column-major cuBLASLt computes C' = B' A', with B' stored transposed.
    fp8_gemm_.set_scale(scaled_factors(alpha, beta, a, b));
    fp8_gemm_.multiply(queue().stream, c.columns, c.rows, a.columns, 1, b.data, b.stride, a.data,
                       a.stride, beta, c.data, c.stride);
  }
  void reserve_sms(SmReservation reservation) override {
    CudaKernels::reserve_sms(reservation);
    fp8_gemm_.set_sm_count(gemm_sm_count(reservation));
  }

 private:
  cuda::Fp8Gemm fp8_gemm_;
};

MixedKernels* new_kernels(Device& device, Stream& stream, Precision precision) {
  switch (precision) {
    case Precision::fp16:
      return new CudaKernels<__half>(device, stream, CUDA_R_16F, CUBLAS_COMPUTE_32F);
    case Precision::fp8:
      return new Fp8Kernels(device, stream);
    case Precision::bf16:
      return new CudaKernels<__nv_bfloat16>(device, stream, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    case Precision::tf32:
      return new CudaKernels<float>(device, stream, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
    default:
      return new CudaKernels<float>(device, stream, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  }
}

}  // namespace

extern "C" const decltype(make_kernels)::Factory assay_cuda_hpl_mxp_kernels =
    [](Device& device, Stream& stream, Precision precision) -> decltype(make_kernels)::Made {
  return std::unique_ptr<MixedKernels>(new_kernels(device, stream, precision));
};

}  // namespace assay::hpl_mxp
