#pragma once

#include <array>
#include <cmath>
#include <cstdint>

// Ozaki scheme II computes an FP64 GEMM from exact INT8 GEMMs:
//
// 1. Each row of A and each column of B is scaled by a power of two, until its 2-norm is just below
//    sqrt(P / 2), and is rounded to integers. P is the product of some pairwise coprime moduli. By
//    the Cauchy-Schwarz inequality, no entry of the integer product then reaches P / 2 in
//    magnitude.
// 2. For each modulus p, both operands are reduced to 8-bit residues, and are multiplied modulo p.
// 3. The Chinese remainder theorem gives the integer product, which is scaled back.
//
// The rounding in step 1 and the final rounding to FP64 are the only errors.

namespace assay::dense::ozaki {

inline constexpr int min_moduli = 4;
/// With 14 moduli, the error of a GEMM is that of native FP64.
inline constexpr int max_moduli = 14;
/// With a longer inner dimension, a sum of products of residues could exceed 2^30.
inline constexpr int max_inner = 65536;

/// An integer below 2^111 as three exact terms: its bits from 0, from 35 and from 70. Each term can
/// be multiplied by a residue and summed over all moduli without rounding.
using Terms = std::array<double, 3>;

/// Integers are made positive by adding this offset, and then fit into 7 bytes.
inline constexpr std::int64_t integer_offset = std::int64_t{1} << 55U;

/// For some factor f, the constants that give (f x + 128) mod p from the bytes of x +
/// integer_offset.
struct ByteWeights {
  std::uint32_t low = 0;    ///< Byte i is (f 256^i) mod p.
  std::uint32_t high = 0;   ///< Byte i is (f 256^(i + 4)) mod p.
  std::uint32_t start = 0;  ///< (128 - f integer_offset) mod p

  ByteWeights() = default;
  ByteWeights(std::uint32_t p, std::uint32_t factor)
      : start((128 + factor * (p - integer_offset % p)) % p) {
    for (unsigned i = 0; i < 8; ++i, factor = factor * 256 % p) {
      (i < 4 ? low : high) |= factor << 8 * (i % 4);
    }
  }
};

/// A residue is multiplied as a subnormal number. This factor makes the products normal and exact.
inline constexpr double weight_scale = 0x1p900;

struct Modulus {
  std::uint32_t p = 0;
  std::uint32_t reciprocal = 0;  ///< floor(2^32 / p)
  ByteWeights plain;             ///< With the factor 1.
  ByteWeights inverted;          ///< With the inverse of P / p modulo p as the factor.
  Terms weight{};                ///< P / p, times weight_scale.
};

/// The constants of the scheme for one number of moduli.
struct Moduli {
  explicit Moduli(int moduli) : count(moduli) {
    constexpr std::array<std::uint32_t, max_moduli> coprime = {256, 255, 253, 251, 247, 241, 239,
                                                               233, 229, 227, 223, 217, 211, 199};
    __extension__ using Wide = unsigned __int128;
    const auto terms_of = [](Wide value) {
      constexpr Wide mask = (Wide{1} << 35U) - 1;
      return Terms{static_cast<double>(value & mask), static_cast<double>(value & mask << 35U),
                   static_cast<double>(value >> 70U << 70U)};
    };
    Wide whole = 1;
    for (int j = 0; j < count; ++j) whole *= coprime.at(j);
    for (int j = 0; j < count; ++j) {
      const std::uint32_t p = coprime.at(j);
      const auto others = static_cast<std::uint32_t>(whole / p % p);
      std::uint32_t factor = 1;
      while (factor * others % p != 1) ++factor;
      each.at(j) = {p,
                    static_cast<std::uint32_t>((std::uint64_t{1} << 32U) / p),
                    {p, 1},
                    {p, factor},
                    terms_of(whole / p)};
      for (double& term : each.at(j).weight) term *= weight_scale;
    }
    product = terms_of(whole);
    inverse_product = 1 / static_cast<double>(whole);
    // Rounding to integers adds at most sqrt(max_inner) / 2 = 128 to a norm, which is under 1% of
    // the bound even with the fewest moduli.
    norm_bound = 0.99 * std::sqrt(static_cast<double>(whole) / 2);
  }

  /// The accuracy: each operand is rounded to this many bits below the 2-norm of its row or column.
  int bits() const { return std::ilogb(norm_bound); }

  int count;
  std::array<Modulus, max_moduli> each{};
  Terms product{};  ///< P
  double inverse_product = 0;
  double norm_bound = 0;
};

/// The fewest moduli that are accurate to this many bits, or all moduli if none are.
inline int moduli_for_bits(int bits) {
  int count = min_moduli;
  while (count < max_moduli && Moduli(count).bits() < bits) ++count;
  return count;
}

}  // namespace assay::dense::ozaki
