#pragma once

#include <memory>
#include <optional>
#include <string>

#include "platform/comm/communicator.hpp"
#include "platform/comm/heartbeat.hpp"

namespace assay {

/// What the launcher's environment variables say about this process, before MPI has started.
struct LaunchedRank {
  int rank = 0;
  int ranks = 1;    ///< At least rank + 1, even if the launcher does not give the job's size.
  std::string job;  ///< The launcher's name for the job. Empty if it gives none.
};

/// Nothing if this process was not started by a launcher.
std::optional<LaunchedRank> read_launch();

/// Initialises and finalises MPI. A process that was not started by a launcher runs as a single
/// rank without MPI, because a singleton MPI_Init is slow, and fails on hosts without ssh or a
/// network.
class MpiSession {
 public:
  /// Collective. Throws EnvironmentError if the launcher belongs to another MPI. All waits, from
  /// MPI_Init to MPI_Finalize, show in `heartbeat`.
  explicit MpiSession(std::shared_ptr<Heartbeat> heartbeat = std::make_shared<Heartbeat>());
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  /// Collective: waits for all ranks and finalises MPI.
  ~MpiSession();

  const Communicator& world() const { return world_; }
  /// Local: ends every rank of the job.
  [[noreturn]] void abort(int exit_status) const;

 private:
  bool initialised_;
  std::shared_ptr<Heartbeat> heartbeat_;
  Communicator world_;
};

/// The MPI library's name and version, such as "Open MPI v4.1.4". Needs no MpiSession.
std::string mpi_library_version();

/// Removes the launcher's environment variables, so that child processes run as single ranks.
void unset_launcher_variables();

}  // namespace assay
