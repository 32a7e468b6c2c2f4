#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "study/spec/scheduler.hpp"

namespace assay {
const char* site_schema_text();
}

namespace assay::study {

// schemas/site.schema.json describes the members of both types. An empty or zero member was not
// given.

/// What a site's jobs ask their scheduler for.
struct BatchOptions {
  std::string account;
  std::string partition;
  std::string gpu_partition;
  std::string gpu_type;
  std::string time;
  bool exclusive = true;
  std::vector<std::string> options;
  std::vector<std::string> gpu_options;
  /// The value of the scheduler's `cluster_variable`, if it was set. It is no key of a site file.
  std::string clusters;

  double time_s() const;
  const std::string& partition_for(bool on_gpus) const {
    return on_gpus && !gpu_partition.empty() ? gpu_partition : partition;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BatchOptions, account, partition, gpu_partition,
                                                gpu_type, time, exclusive, options, gpu_options,
                                                clusters)

struct Site {
  std::string scheduler = "none";
  std::string launcher = "auto";
  std::string mpi;
  std::string launcher_path;
  std::vector<std::string> launcher_options;
  bool bind = false;
  std::vector<std::string>
      hosts;  ///< Single host names: lists such as gpu[01-04] are expanded, here and in `groups`.
  std::map<std::string, std::vector<std::string>> groups;
  int cores_per_node = 0;
  int gpus_per_node = 0;
  std::string memory_per_node;
  std::vector<std::string> setup;
  std::vector<std::string> modules;
  std::map<std::string, std::string> environment;
  std::vector<std::string> public_variables;
  BatchOptions batch;
  /// The whole definitions, if the site file changes or brings them.
  Scheduler scheduler_definition;
  Launcher launcher_definition;
  /// The words that the site file has put into those definitions' commands and settings. They may
  /// change a score, and may be private.
  Words scheduler_words;
  Words launcher_words;

  bool submits() const { return scheduler != "none"; }
  bool has_own_scheduler() const { return !scheduler_definition.submit.empty(); }
  bool has_own_launcher() const { return !launcher_definition.command.empty(); }
  /// The definition of the site's scheduler. A site that submits no jobs has the scheduler that its
  /// launcher asks for nodes, or else Slurm.
  const Scheduler& the_scheduler() const;
  /// The definition of the site's launcher. For `auto` and `direct`, that is mpirun's.
  const Launcher& the_launcher() const;
  /// Whether a run on one node is known to run on this machine.
  bool is_local() const { return !submits() && the_launcher().starts_here && hosts.empty(); }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Site, scheduler, launcher, mpi, launcher_path,
                                                launcher_options, bind, hosts, cores_per_node,
                                                gpus_per_node, memory_per_node, setup, modules,
                                                environment, batch, groups, public_variables,
                                                scheduler_definition, launcher_definition,
                                                scheduler_words, launcher_words)

/// Checks that a key of `environment` is a valid variable name. Throws SettingError.
void require_variable_name(const std::string& name);

/// Says what the site file lacks for its scheduler, or is empty.
std::string site_warning(const Site& site);

/// Reads a site file. Without a file, the site is this machine. `mpi` is the default for the key of
/// that name. `clusters` is used if the scheduler's `cluster_variable` is not set, so that a study
/// resumes on the cluster on which it began. Throws InputError.
Site read_site(const std::optional<std::string>& file, const std::string& mpi,
               const std::string& clusters);

}  // namespace assay::study
