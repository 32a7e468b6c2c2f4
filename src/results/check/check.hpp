#pragma once

#include "results/check/limits.hpp"

namespace assay::check {

/// The first test of `assay check`: every file must be a run that passed.
Verdicts run_verdicts(const Fleet& fleet);
/// Applies --strict, which turns a warning into a failure.
void make_strict(Verdict& verdict);

/// Applies all tests of `assay check`: every file must be a run that passed, the limits must hold,
/// and no host or GPU may be slow, report sensor errors, or differ from others of its hardware
/// type. `expected` lists the hosts that must have a run. `waiting` holds the verdicts on runs that
/// a study has not finished. The verdicts point into the fleet, which must outlive them.
Verdicts judge_fleet(const Fleet& fleet, const Limits& limits, const Names& expected = {},
                     const Verdicts& waiting = {});

}  // namespace assay::check
