#include "benchmarks/hpl_mxp/plan.hpp"

#include <fmt/format.h>

#include "benchmarks/hpl_mxp/factors.hpp"
#include "benchmarks/hpl_mxp/library.hpp"

namespace assay::hpl_mxp {
namespace {

constexpr int lapack_iterations = 30;
constexpr std::int64_t widest_nb = 8192;

/// The default NB. Each trailing update reads and writes the FP32 matrix once, so only wide blocks
/// keep the tensor cores busy. A single GPU gets wider ones, as it has no load balance to lose.
std::int64_t default_nb(std::int64_t n, Precision precision, bool on_gpu, bool is_single_rank) {
  if (on_gpu && is_single_rank && n >= 2048) return n >= 24000 ? 4096 : n >= 6000 ? 2048 : 1024;
  if (on_gpu) return n >= 90000 ? 4096 : n >= 24000 ? 2048 : n >= 6000 ? 512 : 256;
  // On Zen 5 at N = 16000, BF16 is within 1% from 384 to 768, and FP32 is 2% faster at 192 than at
  // 384. Larger matrices get wider blocks, which need less of a full node's memory bandwidth.
  if (n < 2000) return 128;
  if (precision == Precision::bf16) return n >= 32000 ? 1024 : n >= 8000 ? 512 : 256;
  return n >= 20000 ? 384 : 192;
}

/// Whether a single GPU should take the widest blocks. On an H100 at N = 131072 they gain 2.5%, but
/// their operands take 6 GB more.
bool suits_widest_nb(std::int64_t n, Precision precision, double limit_bytes) {
  return n >= 98304 && format_of(precision).bytes <= 2 &&
         Factors::bytes(n, widest_nb, {1, 1}, precision).device < limit_bytes;
}

hpl::Sizing sizing_for(const Request& request, Precision precision, const Placement& placement,
                       int ranks) {
  hpl::Sizing sizing;
  const bool on_gpu = placement.on_gpu();
  // If N is free, it is chosen to fit the blocks. A dry run may have no GPU to fit them to.
  const double gpu_bytes = placement.gpu_memory.total_bytes;
  const double limit_bytes = request.n && gpu_bytes > 0 ? 0.96 * gpu_bytes : unlimited;
  const bool is_single_rank = request.grid ? *request.grid == dense::GridShape{1, 1} : ranks == 1;
  sizing.default_nb = [=](std::int64_t n) {
    const bool is_widest = on_gpu && is_single_rank && suits_widest_nb(n, precision, limit_bytes);
    return is_widest ? widest_nb : default_nb(n, precision, on_gpu, is_single_rank);
  };
  if (request.settings.uses_library) {
    sizing.max_n = max_library_n;
    sizing.arrays = [on_gpu](std::int64_t n, std::int64_t /*nb*/, dense::GridShape /*grid*/) {
      // The library needs A in FP64 and in FP32, and its workspace.
      return dense::LuBytes{(on_gpu ? 14.0 : 12.0) *
                            static_cast<double>(dense::padded(n) * (n + 1024))};
    };
    return sizing;
  }
  if (precision != Precision::fp32)
    sizing.max_full_warm_up_n = precision == Precision::tf32 ? 50000 : 70000;
  sizing.vectors += max_iterations + 5;
  sizing.arrays = [precision](std::int64_t n, std::int64_t nb, dense::GridShape grid) {
    return Factors::bytes(n, nb, grid, precision);
  };
  return sizing;
}

/// Whether --inject-fault=skip-update would change the factors by less than BF16's rounding does.
/// Only the scaled matrix has large updates at every N.
bool bf16_hides_fault(const Request& request) {
  if (request.injected_fault != InjectedFault::skip_update) return false;
  if (request.matrix == MatrixKind::dominant) return request.n.value_or(hpl::max_n) > 1000;
  return request.matrix == MatrixKind::fasi_higham;
}

/// For --inject-fault=skip-update: makes sure that the LU has a trailing update to skip.
void prepare_skip(const Request& request, Plan& plan) {
  const int unit = plan.precision == Precision::fp8 ? block_unit : 1;
  if (!request.nb) plan.nb = std::min(plan.nb, ((plan.n + 1) / 2 + unit - 1) / unit * unit);
  if (plan.nb >= plan.n) throw InputError("skip-update needs an NB below N, or there is no update");
  if (plan.matrix == MatrixKind::scaled) return;
  plan.warnings.emplace_back(
      "at a large N, this matrix's updates are as small as its rounding errors, and the check may "
      "not see that one is left out");
}

Precision default_precision(const Request& request, const Placement& placement,
                            const std::optional<Bf16Support>& bf16) {
  if (placement.on_gpu()) {
    const bool suits_bf16 = !request.settings.uses_library && !bf16_hides_fault(request);
    return request.gpus_have_bf16 && suits_bf16 ? Precision::bf16 : Precision::fp16;
  }
  return bf16 && bf16->is_native() && !bf16_hides_fault(request) ? Precision::bf16
                                                                 : Precision::fp32;
}

}  // namespace

// The check's limit for rounded operands is about 3 u sqrt(N), and a fault of k columns makes an
// error of at least sqrt(k) / 3 in the scaled matrix. With k = 4 u N, that is four times BF16's
// limit. The other matrices have smaller updates. Eight more columns keep a random vector from
// being nearly orthogonal to the error.
std::int64_t Plan::faulty_blocks() const {
  const double u = format_of(Packings(precision).panel.precision).unit_roundoff();
  const double columns = 8 + (matrix == MatrixKind::scaled ? 4 : 64) * u * static_cast<double>(n);
  return std::llround(std::ceil(columns / static_cast<double>(nb)));
}

Plan make_plan(const Request& request, const Placement& placement, int ranks, bool dry_run) {
  std::optional<Bf16Support> bf16;
  if (request.may_use_cpu_bf16(placement)) bf16 = request.bf16 ? *request.bf16 : bf16_support();
  const Precision precision =
      request.precision.value_or(default_precision(request, placement, bf16));
  if (!placement.on_gpu() && precision != Precision::fp32 && precision != Precision::bf16) {
    throw InputError(fmt::format("--precision {} needs a GPU; a CPU has bf16 and fp32",
                                 format_of(precision).name));
  }
  if (precision == Precision::bf16 && bf16_hides_fault(request)) {
    throw InputError(
        "this matrix's updates are lost in BF16's rounding, so no check can see skip-update: give "
        "--matrix scaled, or another --precision");
  }
  if (precision == Precision::fp8 && request.settings.uses_library) {
    throw InputError("cuSOLVER has no FP8: leave out --kernels library");
  }
  if (precision == Precision::fp8 && request.nb.value_or(0) % block_unit != 0) {
    throw InputError(fmt::format("FP8 needs an NB that is a multiple of {}", block_unit));
  }
  const bool is_lapack = request.settings.uses_library && !placement.on_gpu();
  if (is_lapack && precision != Precision::fp32) {
    throw InputError("LAPACK has no BF16: leave out --kernels library");
  }
  if (is_lapack && request.iteration_limit.value_or(lapack_iterations) != lapack_iterations) {
    throw InputError(fmt::format("LAPACK's --max-iterations is always {}", lapack_iterations));
  }
  if (request.settings.uses_library && request.n > max_library_n) {
    throw InputError(fmt::format("--kernels library takes an N of at most {}", max_library_n));
  }
  if (request.settings.uses_library && request.injected_fault != InjectedFault::none &&
      request.injected_fault != InjectedFault::nan) {
    throw InputError(
        "--kernels library does not expose its factors, so it takes only --inject-fault=nan");
  }
  Plan plan{hpl::make_plan(request, sizing_for(request, precision, placement, ranks), placement,
                           ranks, dry_run),
            precision, request.matrix,
            request.iteration_limit.value_or(is_lapack ? lapack_iterations : max_iterations),
            request.injected_fault};
  if (plan.injected_fault == InjectedFault::skip_update) prepare_skip(request, plan);
  if (!bf16 || bf16->is_native()) return plan;
  plan.emulates_bf16 = precision == Precision::bf16;
  if (plan.emulates_bf16) {
    plan.warnings.push_back(bf16->warning());
  } else if (bf16->processor_has_instructions) {
    plan.warnings.push_back("the default precision is FP32 and not the faster BF16, because " +
                            bf16->why_emulated);
  }
  return plan;
}

}  // namespace assay::hpl_mxp
