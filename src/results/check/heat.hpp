#pragma once

#include "results/check/hosts.hpp"

namespace assay::check {

/// Compares the sensor readings of devices that ran the same workload. It reports a GPU that is
/// much hotter than the GPUs in the same slot of comparable nodes, and a device that gave no
/// readings although most others did. Only a problem gives a verdict.
Verdicts heat_verdicts(const Hosts& hosts);

}  // namespace assay::check
