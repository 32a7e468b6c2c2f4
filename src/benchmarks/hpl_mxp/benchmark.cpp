#include <algorithm>

#include "benchmarks/hpl/linpack.hpp"
#include "benchmarks/hpl_mxp/description.hpp"
#include "benchmarks/hpl_mxp/gemm_peak.hpp"
#include "benchmarks/hpl_mxp/kernels.hpp"
#include "benchmarks/hpl_mxp/results.hpp"
#include "benchmarks/hpl_mxp/summary.hpp"
#include "formats/reports/reports.hpp"
#include "formats/text.hpp"

namespace assay::hpl_mxp {
namespace {

void run(const Plan& plan, const Job& job, const Placement& placement) {
  SolveStats stats;
  hpl::run_linpack(job, plan, placement,
                   {[&](std::int64_t n, const dense::Grid& grid) {
                      return make_system(plan, n, placement, grid, stats);
                    },
                    [&](const hpl::Measurement& m, const dense::Grid& grid) {
                      return results_json(plan, placement, m, stats, grid.all);
                    },
                    [&](const dense::Grid& grid, double total_s) {
                      return measure_gemm_peak(plan, placement, grid, total_s);
                    }});
}

/// A GPU that a dry run only assumes has no compute capability, and counts as a recent one.
bool has_bf16(const GpuInfo& gpu) {
  return to_number<double>(gpu.compute_capability).value_or(8) >= 8;
}

class MxpDriver final : public Driver {
 public:
  std::vector<Flag> flags() override {
    return flags_.with(
        {{"precision",
          &precision_,
          "The precision of the LU's GEMM operands (default: bf16 if the processor has it, else "
          "fp16 on a GPU and fp32 on a CPU). fp8 is unofficial",
          "",
          {"fp16", "bf16", "tf32", "fp32", "fp8"}},
         {"matrix",
          &matrix_,
          "The test matrix (dominant is unofficial, and meant for comparison with other codes)",
          "",
          {matrix_names.begin(), matrix_names.end()}},
         {.name = "max-iterations",
          .target = &max_iterations_,
          .help = "Fail if GMRES needs more iterations than this (default: 50, the rules' limit)",
          .range = {{0, max_iterations}}},
         {.name = "inject-fault",
          .target = &injected_fault_,
          .help = "Inject a NaN, zero a tile of U or skip updates, to confirm that the checks fail",
          .choices = {injected_fault_names.begin() + 1, injected_fault_names.end()},
          .bare_value = "nan"}});
  }

  Library read(const Job& job) override {
    job.world.agree([&] {
      request_ = {
          flags_.request(injected_fault_ ? hpl::Fault::factor : hpl::Fault::none),
          precision_ ? std::optional(parse_precision(*precision_)) : std::nullopt,
          enum_named<MatrixKind>(matrix_names, matrix_), max_iterations_,
          enum_named<InjectedFault>(injected_fault_names, injected_fault_.value_or("none"))};
    });
    return flags_.library();
  }

  std::vector<PlannedRun> plan(const Job& job, const Placement& placement) override {
    const int ranks = job.world.size();
    if (request_.may_use_cpu_bf16(placement)) request_.bf16 = bf16_support(job.world);
    request_.gpus_have_bf16 =
        job.world.min(std::ranges::all_of(placement.gpus, has_bf16) ? 1 : 0) > 0;
    job.world.agree([&] { plan_ = make_plan(request_, placement, ranks, job.options.dry_run); });
    job.world.agree([&] {
      if (plan_.precision != Precision::fp8 || !placement.device) return;
      // Throws if the GPU has no FP8.
      make_kernels(*placement.device, placement.device->stream(), plan_.precision);
    });
    return {{plan_label(plan_, placement), plan_text(plan_, placement, ranks),
             plan_json(plan_, placement), plan_.warnings, [&] { run(plan_, job, placement); }}};
  }

  void report(const Job& job, const Json& record) override {
    job.print_report(reports::hpl_mxp_report(record));
  }

 private:
  hpl::LinpackFlags flags_;
  std::optional<std::string> precision_;
  std::string matrix_ = "scaled";
  std::optional<int> max_iterations_;
  std::optional<std::string> injected_fault_;
  Request request_;
  Plan plan_;
};

}  // namespace

const Benchmark& benchmark() {
  static const Benchmark mxp = {.description = description(),
                                .gpu_use = GpuUse::linked,
                                .calls_blas = true,
                                .make_driver = make_driver<MxpDriver>,
                                .summary = summary_text,
                                .study = hpl::linpack_study_rules()};
  return mxp;
}

}  // namespace assay::hpl_mxp
