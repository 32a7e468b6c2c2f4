#include "cli/study_context.hpp"

#include <algorithm>
#include <cmath>

#include "base/console.hpp"
#include "harness/recording/provenance.hpp"
#include "harness/signals.hpp"
#include "platform/comm/mpi_session.hpp"

namespace assay::cli {

study::NodeResources this_machine() {
  const HostLimits limits = read_host_limits();
  const Topology topology = read_topology();
  const auto cores = static_cast<double>(topology.cores.size());
  return {std::min(cores, std::ceil(limits.cpu_quota)), limits.total_bytes, topology.cpu_model};
}

study::Site site_for(const std::optional<std::string>& file, const study::Folder& folder) {
  // Today's other MPI libraries descend from MPICH, and share the options of its launcher.
  const char* const mpi = mpi_library_version().starts_with("Open MPI") ? "openmpi" : "mpich";
  const std::filesystem::path manifest = folder.manifest();
  const std::string clusters =
      exists(manifest) ? study::read_manifest(manifest).study.site.batch.clusters : "";
  return study::read_site(file, mpi, clusters);
}

int in_context(const std::string& folder,
               const std::function<ExitStatus(const study::Context&)>& body) {
  return study::Supervisor::guard(block_stop_signals(), [&](const study::Supervisor& supervisor) {
    Console console(stdout);
    study::ProgramFiles program_files(supervisor);
    return static_cast<int>(
        body({.folder = study::Folder(folder.empty() ? "assay-results" : folder),
              .program = std::filesystem::read_symlink("/proc/self/exe"),
              .build = describe_build(),
              .supervisor = supervisor,
              .program_files = program_files,
              .say = [&](const std::string& lines) { console.say(lines); },
              .warn = [&](const std::string& message) { console.warn(message); }}));
  });
}

}  // namespace assay::cli
