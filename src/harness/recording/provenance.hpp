#pragma once

#include <string>

#include "harness/placement/memory_fit.hpp"
#include "record/keys.hpp"

namespace assay {

/// This build's name, version, commit, compiler and libraries.
Json describe_build();
Json describe_host(const Topology& topology, const HostLimits& limits);
Json describe_gpu(const GpuInfo& gpu, const std::string& host);
/// The keys that a GPU's sensor adds to describe_gpu(), such as the serial number and the power
/// limit.
Json describe_card(const Sensor& sensor);

/// The keys of `parameters`, `decomposition` and `memory` that every benchmark's plan has.
Json describe_plan(const Placement& placement, int ranks, const MemoryNeed& need);

/// Collective: the record's `memory`, with the peak use summed over the ranks.
Json describe_memory_use(const Communicator& world, const Placement& placement);

/// Collective: the rank with the largest `time_s`, and its host.
Json describe_slowest(const Communicator& world, const std::string& host, double time_s);

/// Collective: a new record with `run` and the build's part of `implementation`, the same on all
/// ranks.
Json new_own_record(const Communicator& world, const std::string& benchmark,
                    const RunOptions& options);
/// Collective: as new_own_record(), with the backend, the transport and their libraries.
Json open_record(const Communicator& world, const std::string& benchmark, const RunOptions& options,
                 const Placement& placement);

/// Collective: the record's `machine`. Every rank gets it, as any rank may have to write the
/// record. Only rank 0 gets `unlisted_hosts` and `unlisted_gpus`.
Json describe_machine(const Communicator& world, const Placement& placement, bool takes_part,
                      bool reads_sensors);

/// Merges the `machine` objects that independent processes have written into one, without `ranks`.
Json joined_machine(const std::vector<Json>& parts);

/// Converts KEY=VALUE arguments to the record's `run.tags`.
Json tags_json(const std::vector<std::string>& given);

}  // namespace assay
