#include <omp.h>

#include "benchmarks/memtest/cpu/host_checking.hpp"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/memtest/cpu/cpu_sweeper.cpp"
#include <hwy/foreach_target.h>  // Includes this file again for each instruction set.
#include <hwy/highway.h>

// The compiler vectorises these loops for each of Highway's instruction sets, so that the patterns
// need no second definition.

HWY_BEFORE_NAMESPACE();
namespace assay::memtest::HWY_NAMESPACE {
namespace {

/// The words of four cache lines, which are read, checked and overwritten together.
constexpr int block_words = 32;
/// How many blocks ahead a thread prefetches. Hardware prefetchers stop at the end of each 4 KiB.
constexpr std::int64_t prefetch_blocks = 16;

template <bool checks>
HWY_INLINE void sweep_blocks(const Sweep sweep, const Slice slice, std::int64_t first,
                             std::int64_t end) {
  const std::int64_t direction = sweep.descends != 0 ? -1 : 1;
  std::int64_t block = sweep.descends != 0 ? end - 1 : first;
  for (std::int64_t left = end - first; left > 0; --left, block += direction) {
    Word* const words = slice.words + block * block_words;
    const Word index = slice.first_index + block * block_words;
    if (checks && left > prefetch_blocks) {
      const Word* const ahead = words + direction * prefetch_blocks * block_words;
      for (int i = 0; i < block_words; i += 8) hwy::Prefetch(ahead + i);
    }
    // A wrong word is reported as it was read, because a second read may give the right value.
    alignas(64) Word seen[block_words];
    Word differences = 0;
    // For SVE, g++ 12 loses the differences if this loop has `omp simd reduction`.
    for (Word i = 0; i < block_words; ++i) {
      if constexpr (checks) {
        seen[i] = words[i];
        differences |= seen[i] ^ pattern_word(sweep.expected, index + i);
      }
      words[i] = pattern_word(sweep.written, index + i);
    }
    if (HWY_LIKELY(differences == 0)) continue;
    for (int i = 0; i < block_words; ++i)
      check_word(sweep.expected, index + i, seen[i], slice.report);
  }
}

/// Sweeps one thread's part of a slice. A thread has the same part in every sweep, so it works on
/// the pages that it touched first.
void sweep_part(const Sweep& sweep, const Slice& slice, int thread, int threads) {
  const std::int64_t blocks = slice.count / block_words;
  const std::int64_t first = blocks * thread / threads;
  const std::int64_t end = blocks * (thread + 1) / threads;
  if (sweep.checks == 0) return sweep_blocks<false>(sweep, slice, first, end);
  if ((sweep.expected.scramble | sweep.written.scramble) != 0) {
    return sweep_blocks<true>(sweep, slice, first, end);
  }
  // With constants in place of `scramble`, the compiler drops the multiplications.
  Sweep plain = sweep;
  plain.expected.scramble = plain.written.scramble = 0;
  sweep_blocks<true>(plain, slice, first, end);
}

}  // namespace
}  // namespace assay::memtest::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace assay::memtest {

HWY_EXPORT(sweep_part);

namespace {

class CpuSweeper final : public Sweeper {
 public:
  void run(const Sweep& sweep, std::span<const Slice> slices) override {
#pragma omp parallel
    for (const Slice& slice : slices) {
      HWY_DYNAMIC_DISPATCH(sweep_part)(sweep, slice, omp_get_thread_num(), omp_get_num_threads());
    }
  }
};

}  // namespace

extern "C" const decltype(make_sweeper)::Factory assay_cpu_memtest_sweeper =
    [](Device& /*device*/) -> decltype(make_sweeper)::Made {
  return std::make_unique<CpuSweeper>();
};

}  // namespace assay::memtest
#endif
