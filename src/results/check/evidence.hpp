#pragma once

#include "results/check/hosts.hpp"

namespace assay::check {

/// The one place that lets a node pass. A host gets a verdict with Evidence::complete only if
///   - a run has checked its answer on the host,
///   - a rate of each GPU, or of the host if it has none, has held up against comparable nodes, the
///     hardware table or a limit, and
///   - the sensors of each GPU have been read.
/// Any other host that has not failed gets a warning that says what is lacking. `verdicts` must
/// have been through assign_blame().
Verdicts evidence_verdicts(const Hosts& hosts, const Verdicts& verdicts);

}  // namespace assay::check
