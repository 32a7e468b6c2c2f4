#pragma once

#include "harness/listing.hpp"

// Judges the devices by their sensors and against each other.

namespace assay::burn {

/// One rank's entries of `devices`, judged by its own entries of telemetry.devices. Faulty devices
/// are the most urgent, then those with findings, then the slowest.
Listing list_devices(Json devices, const Json& sensors);

/// What the record has at any time: `devices`, `device_totals`, `findings`, `telemetry` and the
/// checks.
Json judged_json(const Listing& all, const Json& telemetry);

}  // namespace assay::burn
