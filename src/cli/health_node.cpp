#include "cli/health_node.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <sstream>
#include <thread>

#include "base/environment.hpp"
#include "platform/backend/backend.hpp"
#include "platform/comm/mpi_session.hpp"
#include "platform/machine/cpus.hpp"
#include "platform/machine/limits.hpp"

namespace assay::cli {
namespace {

/// Whether slurmd started this process for a job. Such a process can reach all of the node's GPUs,
/// including those on which other jobs run.
bool is_prolog_or_epilog() {
  const auto context = environment_variable("SLURM_SCRIPT_CONTEXT");
  return context == "prolog_slurmd" || context == "epilog_slurmd";
}

/// The GPUs in a list such as "0,2". Schedulers write "NoDevFiles" or "-1" for none.
int count_listed_gpus(const std::string& list) {
  std::istringstream items(list);
  int count = 0;
  for (std::string item; std::getline(items, item, ',');) {
    if (item.empty() || item == "NoDevFiles" || item == "-1") break;
    ++count;
  }
  return count;
}

/// The list in the first of the backends' visibility variables that is set.
std::optional<std::string> visible_gpus_list() {
  for (const Backend* backend : backends()) {
    for (const std::string& name : backend->visibility_variables) {
      if (auto list = environment_variable(name.c_str())) return list;
    }
  }
  return std::nullopt;
}

/// The number of GPUs that the job was given. Empty if the whole node is to be tested.
std::optional<int> choose_job_gpus(bool all_gpus) {
  if (all_gpus) {
    select_gpus(std::nullopt);
  } else if (is_prolog_or_epilog()) {
    // Slurm sets no variable for a job without GPUs, and numbers the GPUs in PCI order. It may put
    // one list into two of ROCm's variables, which would then select twice.
    select_gpus(visible_gpus_list().value_or(environment_variable("SLURM_JOB_GPUS").value_or("")));
    for (const auto& [name, value] : default_gpu_backend().pci_order_settings)
      ::setenv(name.c_str(), value.c_str(), 0);
  }
  for (const Backend* backend : backends()) {
    std::vector<int> counts;
    for (const auto* names : {&backend->visibility_variables, &backend->subset_variables}) {
      for (const std::string& name : *names) {
        if (const auto list = environment_variable(name.c_str()))
          counts.push_back(count_listed_gpus(*list));
      }
    }
    if (!counts.empty()) return std::ranges::min(counts);
  }
  return std::nullopt;
}

/// Counts the cards in a thread of its own, as a faulty GPU can make its driver block forever. The
/// other backends' counts may include integrated GPUs, so they serve only where a test cannot
/// count.
std::shared_future<int> start_counting_cards(bool tests_whole_node) {
  std::packaged_task<int()> task([tests_whole_node] {
    for (const Backend* backend : backends()) {
      if (backend->count_cards == nullptr || (tests_whole_node && !backend->is_automatic)) continue;
      if (const int cards = backend->count_cards(); cards > 0) return cards;
    }
    return 0;
  });
  std::shared_future<int> cards = task.get_future();
  std::thread(std::move(task)).detach();
  return cards;
}

}  // namespace

void survey_node(bool all_gpus, check::HealthRequest& request) {
  request.program = std::filesystem::read_symlink("/proc/self/exe");
  request.host = host_name();
  request.host_backend = host_backend().name;
  request.free_host_bytes = read_host_limits().free_bytes;
  request.cpus_near = [binding = read_topology().binding](const std::string& pci_address) {
    return format_cpu_list(narrowed(binding, cpus_near(pci_address)));
  };
  // Each benchmark runs as a job of its own, and takes the first item of --cpu-affinity.
  unset_launcher_variables();
  ::setenv("OMPI_COMM_WORLD_LOCAL_RANK", "0", 1);
  request.job_gpus = choose_job_gpus(all_gpus);
  request.count_cards = [tests_whole_node = !request.job_gpus] {
    return start_counting_cards(tests_whole_node);
  };
}

}  // namespace assay::cli
