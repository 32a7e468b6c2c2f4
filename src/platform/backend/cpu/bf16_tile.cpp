#include "platform/backend/cpu/bf16_tile.hpp"

#include <sys/auxv.h>

#include <algorithm>

#include "base/errors.hpp"
#include "platform/backend/cpu/blas.hpp"
#include "platform/backend/module.hpp"
#include "platform/machine/address_space.hpp"

namespace assay {
namespace {

class EmulatedBf16Tile final : public Bf16Tile {
 public:
  explicit EmulatedBf16Tile(TileShape shape) : shape_(shape) {}

  std::map<std::string, std::string> libraries() const override {
    std::map<std::string, std::string> all = blas_.libraries();
    all[bf16_kernel_key] = emulated_bf16_kernel;
    return all;
  }
  std::size_t packed_bytes(Side side) const override { return count(side) * sizeof(float); }
  void pack(Side side, const Bf16* values, std::byte* packed) override {
    std::transform(values, values + count(side), reinterpret_cast<float*>(packed),
                   [](Bf16 value) { return from_bf16(value); });
  }
  /// The column-major BLAS computes C' = B' A'.
  void multiply(const std::byte* a, const std::byte* b, float* c) override {
    const auto [m, n, k] = shape_;
    blas_.gemm('N', 'N', n, m, k, 1.0F, reinterpret_cast<const float*>(b), n,
               reinterpret_cast<const float*>(a), k, 0.0F, c, n);
  }

 private:
  std::size_t count(Side side) const {
    return static_cast<std::size_t>(side == Side::a ? shape_.m : shape_.n) * shape_.k;
  }

  TileShape shape_;
  const Blas& blas_ = blas_once();

  /// blas() sets environment variables, which two threads must not do at once.
  static const Blas& blas_once() {
    static const Blas& library = blas();
    return library;
  }
};

/// Every processor with AMX also has AVX-512 BF16.
bool processor_has_bf16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#elif defined(__aarch64__)
  constexpr unsigned long hwcap2_bf16 = 1 << 14;  // The headers of glibc 2.28 lack HWCAP2_BF16.
  return (::getauxval(AT_HWCAP2) & hwcap2_bf16) != 0;
#else
  return false;
#endif
}

std::unique_ptr<Bf16Tile> make_onednn_tile(TileShape shape) {
  static const auto make =
      reinterpret_cast<decltype(&assay_onednn_tile)>(module_symbol("onednn", "assay_onednn_tile"));
  return std::unique_ptr<Bf16Tile>(make(shape));
}

Bf16Support find_bf16_support() {
  if (!processor_has_bf16()) return {false, "the processor has no BF16 instructions"};
  if (!exists(module_path("onednn"))) return {true, "this Assay was built without oneDNN"};
  try {
    // oneDNN crashes if its library can be mapped, but its first allocations then fail.
    constexpr double onednn_bytes = 100e6;
    require_address_space(onednn_bytes, "loading it");
    if (make_onednn_tile(sample_tile)) return {true, {}};
  } catch (const std::exception& error) {
    return {true, "oneDNN does not start: " + (error.what() + address_space().clause())};
  }
  return {true, "oneDNN offers no kernel for the processor's BF16 instructions"};
}

}  // namespace

const Bf16Support& bf16_support() {
  static const Bf16Support support = find_bf16_support();
  return support;
}

Bf16Support bf16_support(const Communicator& ranks) {
  const Bf16Support& mine = bf16_support();
  return {ranks.max(mine.processor_has_instructions ? 1 : 0) == 1,
          ranks.first_text(mine.why_emulated)};
}

std::unique_ptr<Bf16Tile> make_bf16_tile(const Bf16Support& support, TileShape shape) {
  if (!support.is_native()) return std::make_unique<EmulatedBf16Tile>(shape);
  std::unique_ptr<Bf16Tile> tile = make_onednn_tile(shape);
  if (!tile) throw EnvironmentError("oneDNN has no kernel for one of the tiles");
  return tile;
}

}  // namespace assay
