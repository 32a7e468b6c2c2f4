#include "platform/comm/mpi_session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/environment.hpp"
#include "platform/comm/mpi_check.hpp"

namespace assay {
namespace {

/// Whether the command was typed into the shell of `srun --pty bash`. That shell has all the
/// variables of a step's first task, although the other tasks have ended. Unlike a script, an
/// interactive shell puts each command in a new process group.
bool was_typed_into_a_steps_shell() {
  if (!environment_variable("SLURM_PTY_PORT")) return false;
  // An mpirun typed into that shell is a real launch.
  if (environment_variable("OMPI_COMM_WORLD_SIZE") || environment_variable("MPI_LOCALRANKID")) {
    return false;
  }
  const auto task = environment_variable("SLURM_TASK_PID");
  return !task ||
         ::getpgid(static_cast<pid_t>(std::strtol(task->c_str(), nullptr, 10))) != ::getpgrp();
}

/// The variables that launchers set so that MPI_Init can find the other ranks. SLURM_PROCID is not
/// included, because sbatch also sets it for the batch script.
constexpr std::array launcher_variables = {"OMPI_COMM_WORLD_SIZE",
                                           "PMIX_RANK",
                                           "PMI_RANK",
                                           "PMI_FD",
                                           "PMI_PORT",
                                           "MPIRUN_RANK",
                                           "SLURM_STEP_NUM_TASKS",
                                           "ALPS_APP_PE",
                                           "PALS_RANKID",
                                           "JSM_NAMESPACE_SIZE",
                                           "FLUX_JOB_SIZE"};

constexpr std::array rank_variables = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",      "PMI_RANK",
                                       "MPIRUN_RANK",          "ALPS_APP_PE",    "PALS_RANKID",
                                       "JSM_NAMESPACE_RANK",   "FLUX_TASK_RANK", "SLURM_PROCID"};
/// PALS gives only the number of ranks on this node, which is a lower bound.
constexpr std::array size_variables = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                       "JSM_NAMESPACE_SIZE",   "FLUX_JOB_SIZE",
                                       "PALS_LOCAL_SIZE",      "SLURM_STEP_NUM_TASKS"};
constexpr std::array job_variables = {"PMIX_NAMESPACE", "PALS_APID", "ALPS_APP_ID", "FLUX_JOB_ID",
                                      "SLURM_JOB_ID"};

/// The value of the first of these variables that is set.
std::optional<std::string> first_variable(std::span<const char* const> names) {
  for (const char* name : names) {
    if (auto value = environment_variable(name)) return value;
  }
  return std::nullopt;
}

int first_count(std::span<const char* const> names) {
  const long count = std::strtol(first_variable(names).value_or("").c_str(), nullptr, 10);
  return static_cast<int>(std::clamp(count, 0L, 100'000'000L));
}

/// Rejects a launcher that this MPI cannot talk to. Each process would otherwise run as a single
/// rank, and appear to succeed.
void require_matching_launcher(int ranks) {
  for (const char* name : size_variables) {
    const auto launched = environment_variable(name);
    if (!launched) continue;
    if (ranks > 1 || *launched == "1") return;
    throw EnvironmentError(fmt::format(
        "the launcher started {} processes ({}), but MPI sees one: use the mpirun of {}, or give "
        "srun the --mpi option that it needs",
        *launched, name, mpi_library_version()));
  }
}

}  // namespace

std::optional<LaunchedRank> read_launch() {
  if (!first_variable(launcher_variables) || was_typed_into_a_steps_shell()) return std::nullopt;
  const int rank = first_count(rank_variables);
  return LaunchedRank{rank, std::max(rank + 1, first_count(size_variables)),
                      first_variable(job_variables).value_or("")};
}

MpiSession::MpiSession(std::shared_ptr<Heartbeat> heartbeat)
    : initialised_(read_launch().has_value()), heartbeat_(std::move(heartbeat)) {
  if (!initialised_) return;
  const Heartbeat::InStep step(*heartbeat_, {"MPI_Init"});
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  world_ = Communicator(std::make_shared<MpiHandle>(MpiHandle{MPI_COMM_WORLD, heartbeat_}));
  require_matching_launcher(world_.size());
}

MpiSession::~MpiSession() {
  if (!initialised_) return;
  const Heartbeat::InStep step(*heartbeat_, {"MPI_Finalize"});
  // A launcher ends the job as soon as one rank exits with an error, so let rank 0 finish printing
  // first.
  MPI_Barrier(MPI_COMM_WORLD);
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
  // With UCX over TCP, MPICH before 4.2 hangs if a rank disconnects while another is still in the
  // barrier.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
#endif
  MPI_Finalize();
}

void MpiSession::abort(int exit_status) const {
  const Heartbeat::InStep step(*heartbeat_, {"MPI_Abort"});
  if (world_.size() > 1) MPI_Abort(MPI_COMM_WORLD, exit_status);
  std::_Exit(exit_status);
}

void unset_launcher_variables() {
  for (const char* name : launcher_variables) ::unsetenv(name);
}

std::string mpi_library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> buffer{};
  int length = 0;
  check_mpi(MPI_Get_library_version(buffer.data(), &length));
  std::string text = buffer.data();
  std::replace(text.begin(), text.end(), '\t', ' ');
  return text.substr(0, text.find_first_of(",\n"));
}

}  // namespace assay
