#pragma once

#include <optional>
#include <string>
#include <vector>

namespace assay {

/// The affinity flags, which say where each rank of a node runs. Each list has one item per rank,
/// separated by colons. An empty list leaves that setting alone.
struct Affinity {
  std::string gpus;
  std::string cpus;
  std::string numa_nodes;
  std::string ucx_devices;
  std::string ucx_transports;  ///< One value for all ranks.
};

/// This process's rank within its node, if its launcher has said so in the environment.
std::optional<int> local_rank();

/// Applies this rank's items of the lists. Call this before MPI, a GPU driver or any thread starts.
/// `select_gpus` makes the drivers show only the GPUs in a list.
/// The function may exec `command` again. Throws InputError, or EnvironmentError if the node lacks
/// what a list names.
void apply_affinity(const Affinity& affinity,
                    void (*select_gpus)(const std::optional<std::string>&),
                    std::vector<std::string> command);

}  // namespace assay
