#include "benchmarks/hpl/summary.hpp"

#include <fmt/format.h>

#include "harness/summary.hpp"
#include "record/expectation/workload.hpp"
#include "record/keys.hpp"

namespace assay::hpl {
namespace {

std::string phase_lines(const Json& record) {
  const double total_s = number_at(record, keys::total_s);
  const auto percent = [&](const Json& json, const char* pointer) {
    return fmt::format("{:.0f}%", 100 * number_at(json, pointer) / total_s);
  };
  std::string text;
  for (const std::string name :
       {"update", "panel", "trsm", "swap", "broadcast", "paging", "convert", "solve", "product"}) {
    if (!record["kernels"].contains(name)) continue;
    if (!text.empty()) text += ", ";
    text += fmt::format("{} {}", name == "product" ? "gemv" : name,
                        percent(record["kernels"][name], "/time_s"));
  }
  if (names_gpus(keys::backend.of(record))) text += ", which overlap";
  text = titled_line("time in", text);
  if (keys::ranks.of(record) == 1) return text;
  return text + titled_line("", "exposed communication " +
                                    percent(record, "/communication/exposed_s/mean"));
}

std::string gemm_peak_line(const Json& record, const std::string& title) {
  if (record["rating"]["gemm"].is_null()) return {};
  std::string text = fmt::format("the score is {:.0f}% of its {:.1f} GFLOP/s",
                                 100 * number_at(record, "/rating/share_of_gemm"),
                                 number_at(record, "/rating/gemm/gflop_per_s"));
  const std::string kernel = blas_kernel_of(record);
  if (!kernel.empty()) text += fmt::format(", with the BLAS's {} kernel", kernel);
  return titled_line(title, text);
}

/// `moduli` is 0 for cuBLAS's emulation.
std::string emulation_text(int bits, int moduli) {
  return moduli == 0
             ? fmt::format("emulated by cuBLAS with {} bits", bits)
             : fmt::format("emulated by Ozaki scheme II with {} moduli, to {} bits", moduli, bits);
}

std::string emulation_line(const Json& record) {
  if (!keys::emulation_bits.is_in(record)) return {};
  const Json& rating = record["rating"];
  const std::string method =
      emulation_text(rating["emulated_bits"], record["parameters"].value("emulation_moduli", 0));
  return titled_line("FP64", fmt::format("{}, in {:.0f}% of the operations", method,
                                         100 * rating["emulated_flops"].get<double>() /
                                             number_at(record, keys::flops)));
}

}  // namespace

std::string plan_lines(const Plan& plan, const Placement& placement, int ranks) {
  std::string text = placement_lines(placement, ranks);
  text += titled_line("problem", fmt::format("N = {}", plan.n));
  if (plan.settings.uses_library) {
    text += titled_line("kernels", "library: " + placement.backend->libraries.at(Library::solver));
  } else {
    text += fmt::format(", NB = {}, on a {}x{} grid in {}-major order", plan.nb, plan.grid[0],
                        plan.grid[1], plan.settings.rank_order_name());
  }
  if (const std::optional<dense::Emulation>& emulation = plan.settings.emulation) {
    text += titled_line("FP64", emulation_text(emulation->accuracy_bits(),
                                               emulation->uses_moduli() ? emulation->moduli() : 0));
  }
  text += memory_line(placement, plan.need);
  if (!plan.slabs.are_used()) return text;
  return text +
         titled_line(
             "", fmt::format("out of core: the first {} columns take {} on the host, in {} slabs",
                             plan.nb * plan.slabs.steps * plan.slabs.count,
                             format_bytes(plan.slab_bytes), plan.slabs.count));
}

std::string plan_label(const Plan& plan, const Placement& placement) {
  return fmt::format("{}_n{}_{}x{}_{}", placement.backend_name(), plan.n, plan.grid[0],
                     plan.grid[1], plan.settings.kernels_name());
}

std::string result_lines(const Json& record) {
  const RunStatus status = keys::status.of(record);
  std::string text = status == RunStatus::failed
                         ? " result is INVALID"
                         : fmt::format(" result is {}: {:.2f} GFLOP/s",
                                       status == RunStatus::passed ? "VALID" : "UNVERIFIED",
                                       number_at(record, keys::score));
  text += check_lines(record);
  return text + titled_line("solved", fmt::format("in {}, with a scaled residual of {:.3g}",
                                                  format_duration(number_at(record, keys::total_s)),
                                                  number_at(record, keys::scaled_residual)));
}

std::string speed_lines(const Json& record, const std::string& gemm_name) {
  return gemm_peak_line(record, gemm_name) +
         (record.contains("kernels") ? phase_lines(record) : "");
}

std::string summary_text(const Json& record) {
  return "HPL" + result_lines(record) + emulation_line(record) + speed_lines(record, "DGEMM") +
         slowest_lines(record) + telemetry_lines(record) + official_lines(record);
}

}  // namespace assay::hpl
