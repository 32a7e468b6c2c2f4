#include <algorithm>
#include <vector>

#include "benchmarks/dense/emulation/cuda/hopper_gemm.hpp"
#include "benchmarks/dense/emulation/cuda/residues.hpp"
#include "benchmarks/dense/emulation/ozaki_engine.hpp"
#include "platform/backend/cuda/runtime/cublas.hpp"
#include "platform/backend/cuda/runtime/cuda_device.hpp"
#include "platform/backend/cuda/runtime/launch.cuh"

namespace assay::dense::ozaki {
namespace {

constexpr int block_threads = 256;
/// A thread packs this many residues into one word.
constexpr int pack = 4;

/// A block finds the exponents of line_unit lines. It reads each entry once.
constexpr int threads_per_line = 32;
__global__ void __launch_bounds__(line_unit* threads_per_line)
    exponents_kernel(Matrix<double> lines, double norm_bound, int* exponents) {
  __shared__ SquareSums parts[line_unit][threads_per_line + 1];
  cuda::pdl_launch_and_wait();
  // Neighbouring threads read neighbouring entries in either storage order.
  const int low = static_cast<int>(threadIdx.x) % cuda::warp;
  const int high = static_cast<int>(threadIdx.x) / cuda::warp;
  const int line = lines.is_row_major() ? high : low;
  const int part = lines.is_row_major() ? low : high;
  const int i = static_cast<int>(blockIdx.x) * line_unit + line;
  SquareSums sums{};
  if (i < lines.rows) {
#pragma unroll 8
    for (int l = part; l < lines.columns; l += threads_per_line) sums.add(*lines.at(i, l));
  }
  parts[line][part] = sums;
  __syncthreads();
  if (part > 0) return;
  for (int other = 1; other < threads_per_line; ++other) sums.add(parts[line][other]);
  exponents[i] = sums.exponent(norm_bound);
}

/// A block converts line_unit lines of inner_unit entries. It reads 8 bytes of each entry, and
/// writes one byte for each modulus.
__global__ void __launch_bounds__(block_threads)
    split_kernel(Matrix<double> lines, const __grid_constant__ Moduli moduli, bool has_factors,
                 Residues to) {
  __shared__ double tile[line_unit][inner_unit + 1];
  cuda::pdl_launch_and_wait();
  const int top = static_cast<int>(blockIdx.x) * line_unit;
  const int left = static_cast<int>(blockIdx.y) * inner_unit;
  const int thread = static_cast<int>(threadIdx.x);
#pragma unroll
  for (int round = 0; round < line_unit * inner_unit / block_threads; ++round) {
    const int t = round * block_threads + thread;
    const int i = lines.is_row_major() ? t / inner_unit : t % line_unit;
    const int l = lines.is_row_major() ? t % inner_unit : t / line_unit;
    tile[i][l] =
        top + i < lines.rows && left + l < lines.columns ? *lines.at(top + i, left + l) : 0;
  }
  __syncthreads();
  const int first = thread % cuda::warp * pack;
  for (int i = thread / cuda::warp; i < line_unit; i += block_threads / cuda::warp) {
    const int exponent = to.exponents[top + i];
    std::uint64_t integers[pack];
#pragma unroll
    for (int h = 0; h < pack; ++h) integers[h] = offset_integer(tile[i][first + h], exponent);
    std::int8_t* const place = to.planes + std::int64_t{top + i} * to.inner + left + first;
#pragma unroll
    for (int t = 0; t < max_moduli; ++t) {
      if (t >= moduli.count) break;
      const Modulus& modulus = moduli.each[t];
      const ByteWeights weights = has_factors ? modulus.inverted : modulus.plain;
      std::uint32_t word = 0;
#pragma unroll
      for (int h = 0; h < pack; ++h) word += biased_residue(integers[h], modulus, weights) << 8 * h;
      // This subtracts 128 from each byte.
      *reinterpret_cast<std::uint32_t*>(place + t * to.plane_stride) = word ^ 0x80808080U;
    }
  }
}

/// Reduces the INT32 sums of cuBLAS's GEMM to residues.
__global__ void reduce_kernel(const int4* sums, std::int64_t count, std::uint32_t p,
                              std::uint32_t reciprocal, uchar4* residues) {
  cuda::pdl_launch_and_wait();
  const std::int64_t i = cuda::thread_index();
  if (i >= count) return;
  const auto byte = [&](int sum) { return static_cast<unsigned char>(reduce(sum, p, reciprocal)); };
  const int4 four = sums[i];
  residues[i] = {byte(four.x), byte(four.y), byte(four.z), byte(four.w)};
}

/// A thread updates `pack` neighbouring entries of C. It moves 16 bytes for each entry, and one
/// more for each modulus.
__global__ void __launch_bounds__(block_threads)
    subtract_kernel(Products products, const __grid_constant__ Moduli moduli, Matrix<double> c) {
  cuda::pdl_launch_and_wait();
  const int i = static_cast<int>(blockIdx.y);
  const int first = static_cast<int>(cuda::thread_index()) * pack;
  if (first >= c.columns) return;
  const std::uint8_t* const place =
      products.planes + std::int64_t{i} * products.fast.padded_lines() + first;
  std::uint32_t words[max_moduli];
#pragma unroll
  for (int t = 0; t < max_moduli; ++t) {
    const auto* const word =
        reinterpret_cast<const std::uint32_t*>(place + t * products.plane_stride());
    words[t] = t < moduli.count ? __ldcs(word) : 0;
  }
  double* const entries = c.at(i, first);
  auto* const pairs = reinterpret_cast<double2*>(entries);
  const bool is_whole =
      first + pack <= c.columns && reinterpret_cast<std::uintptr_t>(entries) % 16 == 0;
  const double2 front = is_whole ? pairs[0] : double2{};
  const double2 back = is_whole ? pairs[1] : double2{};
  const int row_exponent = products.slow.exponents[i];
  const int4 packed = *reinterpret_cast<const int4*>(products.fast.exponents + first);
  const int column_exponents[pack] = {packed.x, packed.y, packed.z, packed.w};

  // A modulus beyond the count has the weight 0.
  double results[pack];
#pragma unroll
  for (int h = 0; h < pack; ++h) {
    Reconstruction entry;
#pragma unroll
    for (int t = 0; t < max_moduli; ++t) entry.add(words[t] >> 8 * h & 255U, moduli.each[t]);
    results[h] = entry.result(moduli, row_exponent, column_exponents[h]);
  }
  if (is_whole) {
    pairs[0] = {front.x - results[0], front.y - results[1]};
    pairs[1] = {back.x - results[2], back.y - results[3]};
    return;
  }
#pragma unroll
  for (int h = 0; h < pack; ++h) {
    if (first + h < c.columns) entries[h] -= results[h];
  }
}

#ifdef ASSAY_HAS_CUTLASS
constexpr bool has_cutlass = true;
#else
constexpr bool has_cutlass = false;
#endif

/// The moduli, and then their reciprocals.
std::vector<int> epilogue_constants(const Moduli& moduli) {
  std::vector<int> constants;
  constants.reserve(2 * moduli.each.size());
  for (const Modulus& modulus : moduli.each) constants.push_back(static_cast<int>(modulus.p));
  for (const Modulus& modulus : moduli.each)
    constants.push_back(static_cast<int>(modulus.reciprocal));
  return constants;
}

class CudaOzakiKernels final : public Kernels {
 public:
  CudaOzakiKernels(Device& device, Stream& stream, int moduli, bool needs_blas)
      : queue_(cuda::queue_of(stream)),
        moduli_(moduli),
        uses_cutlass_(has_cutlass && !needs_blas &&
                      cuda::attribute(cudaDevAttrComputeCapabilityMajor) == 9),
        constants_(device, epilogue_constants(moduli_)) {
    if (!uses_cutlass_) cublas_ = cuda::make_cublas(queue_.stream);
  }

  std::string gemm_name() const override {
    if constexpr (has_cutlass) {
      if (uses_cutlass_) return "CUTLASS " + cutlass_version();
    }
    return has_cutlass ? "cuBLAS" : "cuBLAS (built without CUTLASS)";
  }

  bool is_persistent() const override { return uses_cutlass_; }
  void reserve_sms(int count) override {
    const int all = cuda::attribute(cudaDevAttrMultiProcessorCount);
    sm_count_ = std::max(all / 2, all - count);
  }

  void split(const Matrix<double>& lines, bool has_factors, const Residues& to) override {
    const unsigned blocks = to.padded_lines() / line_unit;
    cuda::launch(queue_, exponents_kernel, blocks, line_unit * threads_per_line, lines,
                 moduli_.norm_bound, to.exponents);
    cuda::launch(queue_, split_kernel, dim3(blocks, to.inner / inner_unit), block_threads, lines,
                 moduli_, has_factors, to);
  }

  void multiply(const Products& products, std::int32_t* scratch) override {
    if constexpr (has_cutlass) {
      if (uses_cutlass_) {
        return multiply_on_hopper(products, moduli_.count, constants_.data(),
                                  constants_.data() + max_moduli, sm_count_, queue_.stream);
      }
    }
    for (int t = 0; t < moduli_.count; ++t) {
      for (int top = 0; top < products.slow.padded_lines(); top += scratch_lines) {
        multiply_with_cublas(products, t, top, scratch);
      }
    }
  }

  void subtract(const Products& products, const Matrix<double>& c) override {
    const dim3 grid(cuda::blocks_for(c.columns, block_threads * pack), c.rows);
    cuda::launch(queue_, subtract_kernel, grid, block_threads, products, moduli_, c);
  }

 private:
  /// Computes up to scratch_lines slow lines of the plane of modulus t.
  void multiply_with_cublas(const Products& products, int t, int top, std::int32_t* scratch) {
    const auto& [planes, slow, fast] = products;
    const int lines = std::min(scratch_lines, slow.padded_lines() - top);
    const int width = fast.padded_lines();
    cuda::int8_gemm(cublas_, width, lines, slow.inner, fast.planes + t * fast.plane_stride,
                    slow.planes + t * slow.plane_stride + std::int64_t{top} * slow.inner, scratch);
    const std::int64_t words = std::int64_t{lines} * width / pack;
    std::uint8_t* const to = planes + t * products.plane_stride() + std::int64_t{top} * width;
    cuda::launch(queue_, reduce_kernel, cuda::blocks_for(words, block_threads), block_threads,
                 reinterpret_cast<const int4*>(scratch), words, moduli_.each[t].p,
                 moduli_.each[t].reciprocal, reinterpret_cast<uchar4*>(to));
  }

  cuda::Queue queue_;
  Moduli moduli_;
  bool uses_cutlass_;
  int sm_count_ = cuda::attribute(cudaDevAttrMultiProcessorCount);
  Buffer<int> constants_;
  cuda::Cublas cublas_;
};

}  // namespace

extern "C" const decltype(make_kernels)::Factory assay_cuda_ozaki =
    [](Device& device, Stream& stream, int moduli,
       bool needs_blas) -> decltype(make_kernels)::Made {
  return std::make_unique<CudaOzakiKernels>(device, stream, moduli, needs_blas);
};

}  // namespace assay::dense::ozaki
