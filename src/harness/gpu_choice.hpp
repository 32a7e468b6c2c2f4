#pragma once

#include <string>
#include <vector>

#include "backend/gpu.hpp"

namespace assay {

/// The visible GPUs, or those of them that --device lists, in its order. Never none.
/// Throws EnvironmentError.
std::vector<GpuInfo> usable_gpus(const GpuDriver& driver, const std::vector<int>& wanted);

/// Gives each GPU of a node to exactly one of the ranks that see it, as evenly as may be, and
/// returns one rank's. `seen` has each rank's UUIDs in one text.
std::vector<GpuInfo> dealt_gpus(const std::vector<GpuInfo>& usable,
                                const std::vector<std::string>& seen, int local_rank);

}  // namespace assay
