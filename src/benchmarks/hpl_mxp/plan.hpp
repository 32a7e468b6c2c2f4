#pragma once

#include "base/precision.hpp"
#include "benchmarks/hpl/plan.hpp"
#include "benchmarks/hpl_mxp/gmres.hpp"
#include "benchmarks/hpl_mxp/matrices.hpp"
#include "platform/backend/cpu/bf16_tile.hpp"

namespace assay::hpl_mxp {

/// The values of --inject-fault.
enum class InjectedFault { none, nan, factor, skip_update };
inline constexpr std::array injected_fault_names = {"none", "nan", "factor", "skip-update"};

/// What the user asked for.
struct Request : hpl::Request {
  std::optional<Precision> precision;
  MatrixKind matrix = MatrixKind::scaled;
  std::optional<int> iteration_limit;
  InjectedFault injected_fault = InjectedFault::none;
  /// The whole job's support for BF16 on CPUs. If it is absent, this rank's support counts.
  std::optional<Bf16Support> bf16;
  bool gpus_have_bf16 = true;  ///< Whether all GPUs of the job do.

  /// Whether the plan depends on the support for BF16.
  bool may_use_cpu_bf16(const Placement& placement) const {
    return !placement.on_gpu() && !settings.uses_library &&
           precision.value_or(Precision::bf16) == Precision::bf16;
  }
};

/// A run's sizes and settings, with all defaults resolved. It is the same on all ranks.
struct Plan : hpl::Plan {
  Precision precision = Precision::fp32;
  MatrixKind matrix = MatrixKind::scaled;
  int iteration_limit = max_iterations;
  InjectedFault injected_fault = InjectedFault::none;
  bool emulates_bf16 = false;  ///< Whether any rank does.

  const char* matrix_name() const { return matrix_names.at(static_cast<int>(matrix)); }
  /// How many blocks wide an injected fault in the factors must be for the check to see it.
  std::int64_t faulty_blocks() const;
};

/// Throws, or warns in a dry run, as hpl::make_plan does.
Plan make_plan(const Request& request, const Placement& placement, int ranks, bool dry_run);

}  // namespace assay::hpl_mxp
