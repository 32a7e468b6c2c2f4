#pragma once

#include "results/check/fleet.hpp"

namespace assay::check {

/// The outcome of `assay check --transports`.
struct TransportCheck {
  /// One row for each run, with its answer's verdict, its rate and the predicted rate.
  dataset::Table table;
  Verdicts verdicts;
};

/// Requires that every run has passed, that some run has used several ranks, and that runs of the
/// same problem have the same answer, whatever their transports. Rates are shown and not judged.
/// `waiting` holds the verdicts on runs that a study has not made.
TransportCheck check_transports(const Fleet& fleet, const Verdicts& waiting, bool is_strict);

}  // namespace assay::check
