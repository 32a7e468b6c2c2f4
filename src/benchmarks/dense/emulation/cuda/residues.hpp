#pragma once

#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "benchmarks/dense/emulation/moduli.hpp"

// The arithmetic of Ozaki scheme II on single values. The kernels and the tests on a CPU run this
// same code. A line is a row of A or a column of B.

#ifdef __CUDACC__
#define ASSAY_HOST_DEVICE __host__ __device__
#else
#define ASSAY_HOST_DEVICE
#endif

namespace assay::dense::ozaki {

/// In place of the exponent of a line that holds a NaN or an infinity. Its results are all NaN.
inline constexpr int not_finite = INT_MIN;

/// A line's sum of squares at three scales, of which at least one neither overflows nor underflows.
struct SquareSums {
  double small;  ///< Of x * 2^600.
  double plain;
  double large;  ///< Of x * 2^-600.

  ASSAY_HOST_DEVICE void add(double x) {
    add({square(x * 0x1p600), square(x), square(x * 0x1p-600)});
  }
  ASSAY_HOST_DEVICE void add(const SquareSums& more) {
    small += more.small;
    plain += more.plain;
    large += more.large;
  }

  /// The largest e for which 2^e times the line's 2-norm is at most `norm_bound`.
  ASSAY_HOST_DEVICE int exponent(double norm_bound) const {
    if (!(large < 0x1p1000)) return not_finite;
    if (plain > 0x1p900) return std::ilogb(norm_bound / std::sqrt(large)) - 600;
    if (plain >= 0x1p-900) return std::ilogb(norm_bound / std::sqrt(plain));
    return small > 0 ? std::ilogb(norm_bound / std::sqrt(small)) + 600 : 0;
  }

 private:
  ASSAY_HOST_DEVICE static double square(double x) { return x * x; }
};

/// An entry scaled by its line's exponent and rounded to an integer, plus integer_offset.
ASSAY_HOST_DEVICE inline std::uint64_t offset_integer(double x, int exponent) {
  return integer_offset + (exponent == not_finite ? 0 : std::llrint(std::ldexp(x, exponent)));
}

/// value mod p, in [0, p), for |value| <= 2^30. `reciprocal` is floor(2^32 / p).
ASSAY_HOST_DEVICE inline std::uint32_t reduce(int value, std::uint32_t p,
                                              std::uint32_t reciprocal) {
  // This multiple of p makes the value positive. The quotient is then too small by 1 at most.
  const std::uint32_t positive = static_cast<std::uint32_t>(value) + (p << 23U);
  const auto quotient = static_cast<std::uint32_t>(std::uint64_t{positive} * reciprocal >> 32U);
  const std::uint32_t rest = positive - quotient * p;
  return rest - p < rest ? rest - p : rest;
}

/// `sum` plus the products of the four pairs of bytes.
ASSAY_HOST_DEVICE inline std::uint32_t add_byte_products(std::uint32_t a, std::uint32_t b,
                                                         std::uint32_t sum) {
#ifdef __CUDA_ARCH__
  return __dp4a(a, b, sum);
#else
  for (; a != 0; a >>= 8U, b >>= 8U) sum += (a & 255U) * (b & 255U);
  return sum;
#endif
}

/// (f x + 128) mod p, where `integer` is x + integer_offset and f is the factor of `weights`. Less
/// 128, this is a residue of f x that fits into a signed byte.
ASSAY_HOST_DEVICE inline std::uint32_t biased_residue(std::uint64_t integer, const Modulus& modulus,
                                                      const ByteWeights& weights) {
  const std::uint32_t sum = add_byte_products(
      static_cast<std::uint32_t>(integer >> 32U), weights.high,
      add_byte_products(static_cast<std::uint32_t>(integer), weights.low, weights.start));
  // The sum is below 2^19, so this quotient is exact.
  const auto quotient =
      static_cast<std::uint32_t>(std::uint64_t{sum} * (modulus.reciprocal + 1) >> 32U);
  return sum - quotient * modulus.p;
}

/// Sums residue * P / p over the moduli. One operand's residues were multiplied by the inverse
/// of P / p, so this sum is the integer product modulo P.
struct Reconstruction {
  Terms scaled_sum{};

  ASSAY_HOST_DEVICE void add(std::uint32_t residue, const Modulus& modulus) {
    // Read as a subnormal number, the residue's bits are residue * 2^-1074, without any conversion.
    const std::uint64_t bits = residue;
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    for (int i = 0; i < 3; ++i) scaled_sum[i] = std::fma(value, modulus.weight[i], scaled_sum[i]);
  }

  /// The entry of A B, from the exponents of its row of A and its column of B.
  ASSAY_HOST_DEVICE double result(const Moduli& moduli, int row_exponent,
                                  int column_exponent) const {
    if (row_exponent == not_finite || column_exponent == not_finite) return NAN;
    constexpr double undo = 1 / (weight_scale * 0x1p-1074);
    const Terms sum = {undo * scaled_sum[0], undo * scaled_sum[1], undo * scaled_sum[2]};
    const double wraps = std::rint((sum[2] + sum[1] + sum[0]) * moduli.inverse_product);
    const double low = std::fma(-wraps, moduli.product[0], sum[0]);
    const double middle = std::fma(-wraps, moduli.product[1], sum[1]);
    const double high = std::fma(-wraps, moduli.product[2], sum[2]);
    // The three terms are exact. The error of their first addition is carried into the second.
    const double most = high + middle;
    return std::ldexp(most + ((middle - (most - high)) + low), -row_exponent - column_exponent);
  }
};

}  // namespace assay::dense::ozaki
