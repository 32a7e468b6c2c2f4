#include "benchmarks/hpl/results.hpp"

#include "benchmarks/hpl/phases.hpp"
#include "harness/recording/provenance.hpp"
#include "record/keys.hpp"

namespace assay::hpl {
namespace {

Json kernels_json(const Plan& plan, const dense::LuProfile& profile, const Communicator& ranks) {
  const auto work = work_by_phase(plan);
  Json kernels;
  for (std::size_t phase = 0; phase < work.size(); ++phase) {
    kernels[dense::phase_names[phase]] =
        phase_json(profile.seconds[phase], work[phase], sizeof(double), ranks);
  }
  if (plan.slabs.are_used()) {
    const double bytes = ranks.sum(static_cast<double>(profile.paging.bytes));
    kernels["paging"] = phase_json(profile.paging.time_s, {0, bytes}, 1, ranks);
  }
  return kernels;
}

std::vector<std::string> optimizations(const Plan& plan, const Placement& placement) {
  if (plan.settings.uses_library) return {};
  std::vector<std::string> names = {"row_major_matrix", "recursive_panel", "look_ahead"};
  names.emplace_back(placement.on_gpu() ? "split_update" : "packed_gemm");
  return names;
}

}  // namespace

Json plan_json(const Plan& plan, const Placement& placement) {
  const LuSettings& settings = plan.settings;
  const bool has_fault = settings.fault != Fault::none;
  // cuSOLVER and LAPACK choose their own block size.
  const Json nb = settings.uses_library ? Json() : Json(plan.nb);
  Json json = {
      {"parameters",
       {{"n", plan.n},
        {"nb", nb},
        {"grid", plan.grid},
        {"rank_order", settings.rank_order_name()},
        {"kernels", settings.kernels_name()},
        {"inject_fault", has_fault},
        {"fault", has_fault ? Json(fault_names[static_cast<int>(settings.fault)]) : Json()}}},
      {"problem", {{"n", plan.n}, {"nb", nb}}},
      {"implementation", {{"kernels", settings.kernels_name()}}}};
  if (settings.is_out_of_core) {
    json["parameters"]["out_of_core"] = true;
    json["memory"]["window_bytes_per_rank"] = std::llround(plan.slab_bytes);
  }
  if (plan.asked_device_bytes) {
    json["parameters"]["device_memory_bytes"] = std::llround(*plan.asked_device_bytes);
  }
  if (const std::optional<dense::Emulation>& emulation = settings.emulation) {
    keys::emulation_bits.set(json, emulation->bits);
    keys::emulation.set(json, emulation->method_name());
    if (emulation->uses_moduli()) json["parameters"]["emulation_moduli"] = emulation->moduli();
  }
  json.update(describe_plan(placement, plan.grid[0] * plan.grid[1], plan.need), true);
  keys::grid.set(json, {plan.grid[0], plan.grid[1]});
  json["memory"]["model_bytes"] = plan.n * (plan.n + 1) * std::int64_t{sizeof(double)};
  return json;
}

Json outcome_json(const Plan& plan, const Measurement& m, const Checks& solvers_checks,
                  std::vector<std::string> reasons) {
  Check residual = Check::at_most("residual", m.residual.scaled(plan.n), plan.settings.threshold);
  // As in Netlib's HPL, the residual must be strictly below the limit.
  if (residual.value == residual.limit) residual.status = Check::Status::failed;
  const bool is_checked = plan.settings.threshold > 0;
  if (!is_checked) {
    residual.status = Check::Status::not_applicable;
    residual.reason = "a threshold of 0 or less turns this check off";
    reasons.emplace_back("the residual was not checked");
  } else if (residual.value >= dense::residual_limit && residual.value < residual.limit) {
    reasons.emplace_back("the residual is above the rules' limit");
  }
  Checks checks = solvers_checks;
  checks.insert(checks.begin(), residual);
  const bool valid = !any_failed(checks);
  if (!valid) reasons.emplace_back("a check failed");
  if (plan.settings.fault != Fault::none) reasons.emplace_back("a fault was injected");
  return {{"status", valid && !is_checked ? RunStatus::unverified : passed_if(valid)},
          {"score",
           {{"value", valid ? Json(plan.flops() / m.total_s / 1e9) : Json()}, {"unit", "GFLOP/s"}}},
          {"implementation", {{"libraries", m.libraries}}},
          {"validation",
           {{"checks", checks_json(checks)},
            {"official", official_json(reasons)},
            {"scaled_residual", m.residual.scaled(plan.n)},
            {"norm_a", m.residual.norm_a},
            {"norm_x", m.residual.norm_x},
            {"norm_b", m.residual.norm_b},
            {"norm_r", m.residual.norm_r}}},
          {"timing",
           {{"total_s", m.total_s},
            {"factor_s", m.factor_s},
            {"setup_s", m.setup_s},
            {"check_s", m.check_s}}},
          {"rating", {{"flops", plan.flops()}, {"gemm", nullptr}, {"share_of_gemm", nullptr}}}};
}

Json results_json(const Plan& plan, const Placement& placement, const Measurement& m,
                  const Communicator& ranks) {
  std::vector<std::string> reasons;
  if (plan.settings.emulation) reasons.emplace_back("FP64 was emulated");
  Json json = outcome_json(
      plan, m, {Check::at_most("pivots", static_cast<double>(m.bad_pivots), 0)}, reasons);
  if (const std::optional<dense::Emulation>& emulation = plan.settings.emulation) {
    json["rating"]["emulated_flops"] = m.emulated_flops;
    json["rating"]["emulated_bits"] = emulation->accuracy_bits();
  }
  keys::optimizations.set(json, optimizations(plan, placement));
  if (m.profile) {
    json["kernels"] = kernels_json(plan, *m.profile, ranks);
    json["communication"] =
        communication_json({{"pivot", m.profile->pivot},
                            {"swap", m.profile->swap},
                            {"broadcast", m.profile->broadcast},
                            {"solve", m.profile->solve}},
                           m.total_s, m.profile->updating_s, placement.topology.host, ranks);
    json["communication"]["pivot_suspensions"] =
        std::llround(ranks.sum(static_cast<double>(m.profile->pivot_suspensions)));
  }
  return json;
}

Json gemm_peak_json(const dense::GemmRate& gemm, double gflop_per_s) {
  return {{"rating",
           {{"gemm", {{"n", gemm.shape.n}, {"k", gemm.shape.k}, {"gflop_per_s", gemm.gflop_per_s}}},
            {"share_of_gemm", gflop_per_s / gemm.gflop_per_s}}}};
}

}  // namespace assay::hpl
