#include "platform/machine/affinity.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <regex>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"
#include "platform/machine/cpus.hpp"

namespace assay {
namespace {

std::string my_item(const std::string& flag, const std::string& list) {
  std::istringstream items(list);
  std::string item;
  for (int rank = 0; rank <= local_rank().value_or(0); ++rank) {
    if (!std::getline(items, item, ':') || item.empty()) {
      throw InputError(fmt::format("{} '{}' has no item for rank {} of a node", flag, list, rank));
    }
  }
  return item;
}

/// Parses this rank's item, such as "0-3,8". All its numbers must be in `present`.
CpuList my_numbers(const std::string& flag, const std::string& list, const CpuList& present) {
  const std::string item = my_item(flag, list);
  const bool is_list =
      item.size() < 4000 &&
      std::regex_match(item, std::regex(R"(\d{1,5}(-\d{1,5})?(,\d{1,5}(-\d{1,5})?)*)"));
  const CpuList numbers = is_list ? parse_cpu_list(item) : CpuList();
  if (numbers.empty())
    throw InputError(fmt::format("{}: '{}' is not a list such as 0-3,8", flag, item));
  if (!std::includes(present.begin(), present.end(), numbers.begin(), numbers.end())) {
    throw EnvironmentError(
        fmt::format("{} names {}, but the job has only {}", flag, item, format_cpu_list(present)));
  }
  return numbers;
}

/// The OpenMP runtime reads the binding once, when the program is loaded, and found `cpus_at_load`
/// CPUs. The program must exec itself if the runtime has made places from that binding, or if the
/// new binding is wider. With more threads than the CPUs that it knows of, GNU's runtime puts its
/// threads to sleep at every barrier.
void restart_for_openmp(std::vector<std::string>& command, int cpus_at_load) {
  constexpr const char* mark = "ASSAY_HAS_AFFINITY";
  const bool is_stale = omp_get_num_places() > 0 || omp_get_num_procs() > cpus_at_load;
  if (!is_stale || environment_variable(mark)) return;
  ::setenv(mark, "1", 1);
  SpawnOptions options;
  options.executable = "/proc/self/exe";
  exec_program(std::move(command), options);
}

}  // namespace

std::optional<int> local_rank() {
  // Slurm's variable is tried last, because ranks started by mpirun inherit it from the batch job.
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
                           "JSM_NAMESPACE_LOCAL_RANK", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    if (const auto rank = environment_variable(name)) return std::stoi(*rank);
  }
  return std::nullopt;
}

void apply_affinity(const Affinity& affinity,
                    void (*select_gpus)(const std::optional<std::string>&),
                    std::vector<std::string> command) {
  if (!affinity.gpus.empty()) select_gpus(my_item("--gpu-affinity", affinity.gpus));
  if (!affinity.ucx_devices.empty()) {
    ::setenv("UCX_NET_DEVICES", (my_item("--ucx-affinity", affinity.ucx_devices) + ":1").c_str(),
             1);
  }
  if (!affinity.ucx_transports.empty()) ::setenv("UCX_TLS", affinity.ucx_transports.c_str(), 1);
  if (!affinity.numa_nodes.empty()) {
    CpuList present;
    for (const NumaNode& node : read_topology().numa_nodes) present.push_back(node.index);
    std::sort(present.begin(), present.end());
    if (!bind_memory(my_numbers("--mem-affinity", affinity.numa_nodes, present))) {
      throw EnvironmentError("the system refuses --mem-affinity");
    }
  }
  if (!affinity.cpus.empty()) {
    const int cpus_at_load = omp_get_num_procs();
    if (!bind_this_thread(
            my_numbers("--cpu-affinity", affinity.cpus, CpuShare{read_topology().cores}.cpus()))) {
      throw EnvironmentError("the system refuses --cpu-affinity");
    }
    restart_for_openmp(command, cpus_at_load);
  }
}

}  // namespace assay
