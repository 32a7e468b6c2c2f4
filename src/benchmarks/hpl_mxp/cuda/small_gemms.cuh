#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "benchmarks/hpl_mxp/kernels.hpp"
#include "platform/backend/cuda/runtime/launch.cuh"

// The small TF32 GEMMs between a diagonal block's tiles, up to three in one launch. They are on the
// LU's critical path, and a call of cuBLAS for each would take longer than the tiles themselves.

namespace assay::hpl_mxp {

/// A warp computes 16 x 32 entries of C, and a thread block has 2 x 2 warps.
constexpr int small_gemm_rows = 32;
constexpr int small_gemm_columns = 64;
constexpr int small_gemm_threads = 4 * cuda::warp;
/// A warp loads this much of the inner dimension at once.
constexpr int small_gemm_depth = 64;

/// Adds half of TF32's last place, so that the tensor core's truncation rounds to the nearest.
__device__ inline unsigned as_tf32(float value) {
  const float power_of_two = __uint_as_float(__float_as_uint(value) & 0xff800000);
  return __float_as_uint(fmaf(power_of_two, 0x1p-11F, value));
}

/// One tensor core product of 16 x 8 by 8 x 8, with the fragments of PTX's mma.m16n8k8.
__device__ inline void add_tf32_product([[maybe_unused]] float (&c)[4], [[maybe_unused]] float4 a,
                                        [[maybe_unused]] float2 b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(as_tf32(a.x)), "r"(as_tf32(a.y)), "r"(as_tf32(a.z)), "r"(as_tf32(a.w)),
        "r"(as_tf32(b.x)), "r"(as_tf32(b.y)));
#endif
}

/// blockIdx.z selects the GEMM. The warps load their fragments straight from global memory, four
/// values at a time. For that, the inner dimension and C's columns are permuted: a lane has four
/// neighbours in the first, and the q-th of the warp's four products has every fourth column.
static __global__ void __launch_bounds__(small_gemm_threads, 1)
    small_gemms_kernel(const __grid_constant__ std::array<Gemm, 3> gemms) {
  cuda::pdl_wait_and_launch();
  const Gemm& gemm = gemms[blockIdx.z];
  const int warp = static_cast<int>(threadIdx.x) / cuda::warp;
  const int group = static_cast<int>(threadIdx.x) % cuda::warp / 4;
  const int member = static_cast<int>(threadIdx.x) % 4;
  const int row = static_cast<int>(blockIdx.y) * small_gemm_rows + warp / 2 * 16 + group;
  const int left = static_cast<int>(blockIdx.x) * small_gemm_columns + warp % 2 * 32;
  if (row >= gemm.c.rows || left >= gemm.c.columns) return;
  const auto four = [](const Matrix& m, int i, int j) -> float4& {
    return *reinterpret_cast<float4*>(m.data + i * m.stride + j);
  };
  const auto four_of_c = [&](int k) -> float4& {
    return four(gemm.c, row + k / 2 * 8, left + 8 * member + k % 2 * 4);
  };

  float4 old[4] = {};
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    if (gemm.beta != 0) old[k] = four_of_c(k);
  }
  float sums[4][4] = {};
#pragma unroll 1
  for (int first = 4 * member; first < gemm.a.columns; first += small_gemm_depth) {
    constexpr int parts = small_gemm_depth / 16;
    float4 a[parts][2];
    float4 b[parts][4];
#pragma unroll
    for (int p = 0; p < parts; ++p) {
#pragma unroll
      for (int k = 0; k < 2; ++k) a[p][k] = four(gemm.a, row + 8 * k, first + 16 * p);
#pragma unroll
      for (int k = 0; k < 4; ++k) b[p][k] = four(gemm.b, first + 16 * p + k, left + 4 * group);
    }
    const auto add_products = [&](float4 from_a, float4 b0, float4 b1) {
      add_tf32_product(sums[0], from_a, {b0.x, b1.x});
      add_tf32_product(sums[1], from_a, {b0.y, b1.y});
      add_tf32_product(sums[2], from_a, {b0.z, b1.z});
      add_tf32_product(sums[3], from_a, {b0.w, b1.w});
    };
#pragma unroll
    for (int p = 0; p < parts; ++p) {
      add_products({a[p][0].x, a[p][1].x, a[p][0].y, a[p][1].y}, b[p][0], b[p][1]);
      add_products({a[p][0].z, a[p][1].z, a[p][0].w, a[p][1].w}, b[p][2], b[p][3]);
    }
  }
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const auto result = [&](int q, float before) {
      return gemm.alpha * sums[q][k] + gemm.beta * before;
    };
    four_of_c(k) = {result(0, old[k].x), result(1, old[k].y), result(2, old[k].z),
                    result(3, old[k].w)};
  }
}

/// Whether the kernel was compiled for an architecture that has TF32.
inline bool has_small_gemms() {
  cudaFuncAttributes compiled{};
  cuda::check(cudaFuncGetAttributes(&compiled, small_gemms_kernel), "examine a kernel");
  return compiled.ptxVersion >= 80;
}

/// Whether a GEMM consists of whole, aligned blocks, and is too small for cuBLAS to be faster.
inline bool is_small_gemm(const Gemm& gemm) {
  constexpr int max_side = 512;
  return std::ranges::all_of(std::array{gemm.c, gemm.a, gemm.b}, [](const Matrix& m) {
    return (m.rows | m.columns) % small_gemm_depth == 0 &&
           std::max(m.rows, m.columns) <= max_side &&
           reinterpret_cast<std::uintptr_t>(m.data) % sizeof(float4) == 0 && m.stride % 4 == 0;
  });
}

/// Queues up to three GEMMs for which is_small_gemm() holds.
inline void launch_small_gemms(const cuda::Queue& queue, std::span<const Gemm> gemms) {
  std::array<Gemm, 3> list{};
  dim3 grid(0, 0, 0);
  for (const Gemm& gemm : gemms) {
    list.at(grid.z++) = gemm;
    grid.x = std::max(grid.x, cuda::blocks_for(gemm.c.columns, small_gemm_columns));
    grid.y = std::max(grid.y, cuda::blocks_for(gemm.c.rows, small_gemm_rows));
  }
  cuda::launch(queue, small_gemms_kernel, grid, small_gemm_threads, list);
}

}  // namespace assay::hpl_mxp
