#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/console.hpp"
#include "hpcg/plan.hpp"
#include "hpcg/rating.hpp"
#include "hpcg/solver.hpp"
#include "record/check.hpp"

namespace assay::hpcg {

/// What one rank measured. The charges, solves and checks are the same on all.
struct Measurement {
  Charges charges;
  double reference_pair_s = 0;  ///< One reference product and V-cycle.
  Solve reference;
  Solve last_set;
  std::vector<double> set_times_s;  ///< Of the first 10,000 sets.
  Moments set_residuals;
  Checks checks;

  ProfileTimes profile;
  Traffic traffic;
  StepBytes step_bytes;
  std::vector<std::string> optimizations;
  std::map<std::string, std::string> libraries;
};

/// Where the caller steps in.
struct Milestones {
  std::function<void(const Measurement&)> after_reference;
  std::function<void()> before_sets;
  /// Before anything is torn down, so that a fault there cannot cost the result.
  std::function<void(const Measurement&)> after_sets;
};

/// Collective: all of HPCG's phases.
void run_benchmark(const Plan& plan, const Placement& placement, const Communicator& world,
                   Console& console, const Milestones& milestones);

}  // namespace assay::hpcg
