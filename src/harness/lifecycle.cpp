#include "harness/lifecycle.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "base/files.hpp"
#include "harness/diagnosis.hpp"
#include "harness/failure_reporter.hpp"
#include "harness/placement/transport_start.hpp"
#include "harness/recording/conditions.hpp"
#include "harness/recording/provenance.hpp"
#include "harness/signals.hpp"
#include "platform/comm/mpi_session.hpp"
#include "platform/machine/address_space.hpp"
#include "record/result_files.hpp"

namespace assay {
namespace {

std::vector<std::string> warnings_of(const PlannedRun& plan, const Placement& placement) {
  std::vector<std::string> warnings = placement.warnings;
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  return warnings;
}

void show(const PlannedRun& plan, const Placement& placement, Console& console) {
  console.say(plan.text);
  for (const std::string& warning : warnings_of(plan, placement)) console.warn(warning);
}

/// Prints the output of a dry run.
void preview(const Job& job, const std::vector<PlannedRun>& plans, const Placement& placement) {
  Json all = Json::array();
  for (const PlannedRun& plan : plans) {
    show(plan, placement, job.console);
    all.push_back(plan.json);
  }
  if (job.options.json && job.world.is_root()) std::cout << serialize(all) << std::flush;
}

/// Whether this rank is used by the plan. The highest ranks may be spare, and the record's
/// `machine` then leaves them out.
bool takes_part(const PlannedRun& plan, const Communicator& world) {
  return world.rank() < keys::ranks.of(plan.json);
}

void leave_out_spare_nodes(PlannedRun& plan, const Job& job, const Placement& placement) {
  if (keys::ranks.of(plan.json) >= job.world.size()) return;
  const bool counts = placement.is_first_on_node && takes_part(plan, job.world);
  keys::nodes.set(plan.json, static_cast<int>(job.world.sum(counts ? 1 : 0)));
}

/// Collective: runs `write` on rank 0. A failure is also reported to the study, if there is one, so
/// that the study does not blame the run for it.
void save(const Job& job, const std::function<void()>& write) {
  job.world.agree([&] {
    try {
      if (job.world.is_root()) write();
    } catch (const EnvironmentError& error) {
      write_unsaved_file(job.options.result_prefix, error.what());
      throw;
    }
  });
}

/// Checks that the output folder is writable, and starts the record. From here on, the run leaves a
/// record however it ends.
void begin_run(const Benchmark& benchmark, const Job& job, const PlannedRun& plan,
               const Placement& placement) {
  const Communicator& world = job.world;
  const RunOptions& options = job.options;
  save(job, [&] { require_writable_folder(options.output); });
  Json record = open_record(world, benchmark.description.name, options, placement);
  keys::warnings.set(record, warnings_of(plan, placement));
  for (const std::string& notice : options.notices) keys::warnings.append(record, notice);
  record["machine"] =
      describe_machine(world, placement, takes_part(plan, world), !options.no_telemetry);
  record.update(plan.json, true);
  // The plan's ranks_per_gpu counts OpenCL CPU devices too, so that a study knows that a device
  // exists. The record counts only real GPUs.
  if (placement.devices_are_cpus) record["decomposition"]["ranks_per_gpu"] = nullptr;
  job.recorder.begin(record, plan.label);
  save(job, [&] { job.recorder.write_begun_file(); });
  show(plan, placement, job.console);
}

/// Writes the record and prints its summary. Returns the exit status for the record's status.
ExitStatus finish_run(const Benchmark& benchmark, Driver& driver, const Job& job) {
  save(job, [&] {
    if (const Json expectation = diagnose(job.recorder.record()); !expectation.is_null()) {
      job.recorder.add({{"expectation", expectation}});
    }
    const Json record = job.recorder.record();
    job.console.say("\n" + benchmark.summary(record) + expectation_lines(record));
    const std::filesystem::path path = job.recorder.finish();
    if (is_lasting(path)) job.console.say("Record: " + path.string());
    job.recorder.print();
    if (!job.options.report_style.empty()) driver.report(job, job.recorder.record());
  });
  job.recorder.close();
  const auto status = status_named<RunStatus>(
      run_status_names, job.world.broadcast(name_of(keys::status.of(job.recorder.record()))));
  if (status == RunStatus::error) return ExitStatus::environment;
  return status == RunStatus::failed ? ExitStatus::failed : ExitStatus::passed;
}

ExitStatus run_benchmark(const Benchmark& benchmark, Driver& driver, const Job& job,
                         Watchdog& watchdog) {
  if (driver.answer_query(job)) return ExitStatus::passed;
  const Library library = driver.read(job);
  // An error in the site's hardware table must show before the run, and not after it.
  job.world.agree([&] {
    if (job.world.is_root()) hardware_table();
  });
  std::shared_ptr<void> tear_down;  // It must outlive the placement, which holds the transport.
  const Placement placement = [&] {
    // A rank that hangs in its GPU's driver is not waiting in MPI.
    const auto opening_gpus = watchdog.monitor(nullptr, true);
    return place(job.world, job.options,
                 {benchmark.gpu_use, library, benchmark.mixes_backends, benchmark.calls_blas});
  }();
  job.world.agree([&] {
    if (!placement.backend->lacks.contains(benchmark.description.name)) return;
    const std::string lack = fmt::format("'assay {}' does not run through {}",
                                         benchmark.description.name, placement.backend->title);
    if (job.world.is_root()) write_unavailable_file(job.options.result_prefix, lack);
    throw EnvironmentError(lack + ": give another --backend");
  });
  const auto monitoring =
      watchdog.monitor(placement.network.get(), benchmark.gpu_use == GpuUse::linked &&
                                                    placement.transport->library != nullptr);
  std::vector<PlannedRun> plans = driver.plan(job, placement);
  for (PlannedRun& plan : plans) leave_out_spare_nodes(plan, job, placement);
  if (job.options.dry_run) {
    preview(job, plans, placement);
    return ExitStatus::passed;
  }
  ExitStatus status = ExitStatus::passed;
  Conditions conditions(job.world, placement);
  for (const PlannedRun& plan : plans) {
    begin_run(benchmark, job, plan, placement);
    watchdog.set_working_ranks(static_cast<int>(keys::ranks.of(plan.json)));
    conditions.start();
    plan.run();
    job.recorder.add({{"conditions", conditions.report()}});
    status = std::max(status, finish_run(benchmark, driver, job));
  }
  status = driver.conclude(job, status);
  if (const char* name = placement.transport->library) {
    tear_down = job.world.enter_step(fmt::format("{}'s tear-down", name));
  }
  return status;
}

/// Ends this rank after a signal. Rank 0 writes the record. The other ranks try a little later, in
/// case rank 0 has died or received no signal. All ranks finish within the one second that mpirun
/// waits before it kills them.
[[noreturn]] void interrupt(const Job& job, int signal) {
  using namespace std::chrono_literals;
  const int rank = job.world.rank();
  if (rank > 0) std::this_thread::sleep_for(rank == 1 ? 400ms : 700ms);
  if (job.recorder.is_written_elsewhere()) std::_Exit(128 + signal);
  const std::string message = fmt::format("stopped by signal {} ({})", signal, strsignal(signal));
  const std::filesystem::path path = job.recorder.abandon(RunStatus::interrupted, message);
  if (rank == 0 || !path.empty()) {
    job.console.error(with_record(message, path));
    job.recorder.print();
  }
  std::_Exit(128 + signal);
}

/// An MPI session in which every wait is watched, from MPI_Init to MPI_Finalize.
struct WatchedSession {
  WatchedSession(const std::string& benchmark, const RunOptions& options, Recorder& recorder)
      : reporter(benchmark, options, recorder), watchdog(*heartbeat, options, reporter) {
    // Most MPI libraries connect two ranks at their first message, and may hang there.
    const auto step = mpi.world().enter_step("MPI's first messages");
    watchdog.join(mpi.world());
    reporter.join(mpi.world());
  }

  std::shared_ptr<Heartbeat> heartbeat = std::make_shared<Heartbeat>();
  FailureReporter reporter;
  Watchdog watchdog;
  MpiSession mpi{heartbeat};
};

}  // namespace

void run_on_rank_0(const std::function<void()>& work) {
  const RunOptions options{.dry_run = true};  // A dry run writes no files.
  Recorder recorder(options);
  const WatchedSession session({}, options, recorder);
  if (session.mpi.world().is_root()) work();
}

int run_job(const Benchmark& benchmark, Driver& driver, const RunOptions& options) {
  adapt_to_address_space_limit();
  // The signal handler and the watchdog each have a thread.
  require_address_space(2 * thread_stack_bytes(), "starting a run");
  // An affinity error is held until MPI has started, so that only one rank reports it.
  std::exception_ptr affinity_error;
  try {
    apply_affinity(options.affinity, select_gpus, options.command);
  } catch (const Error&) {
    affinity_error = std::current_exception();
  }
  // apply_affinity() may exec the program again, which would lose a reserved standard output.
  if (options.json) reserve_stdout_for_cout();
  const sigset_t signals = block_stop_signals();
  Recorder recorder(options);
  // MPI_Init and MPI_Finalize can wait long for a dead rank, so signals are handled before and
  // after the job too.
  std::mutex job_mutex;
  const Job* running = nullptr;
  const auto set_running = [&](const Job* job) {
    const std::lock_guard lock(job_mutex);
    running = job;
  };
  const SignalWatch watch(signals, [&](int signal) {
    const std::lock_guard lock(job_mutex);
    if (running != nullptr) interrupt(*running, signal);
    std::_Exit(128 + signal);
  });

  WatchedSession session(benchmark.description.name, options, recorder);
  const Communicator& world = session.mpi.world();
  std::FILE* const out = options.json || !options.report_style.empty() ? stderr : stdout;
  Console console(world.is_root() ? out : nullptr);
  const Job job{options, world, console, recorder};
  FailureReporter& reporter = session.reporter;
  set_running(&job);
  ExitStatus status = ExitStatus::environment;
  try {
    world.agree([&] {
      if (affinity_error) std::rethrow_exception(affinity_error);
    });
    for (const std::string& notice : options.notices) console.warn(notice);
    status = run_benchmark(benchmark, driver, job, session.watchdog);
  } catch (const TransportFailure& error) {
    if (world.is_root()) {
      reporter.begin_start_up_record();
      reporter.report(error.what(), {error.first()});
    }
  } catch (const AgreedError& error) {
    if (world.is_root()) reporter.report(error.what(), {});
    status = error.status();
  } catch (const std::exception& error) {
    reporter.report(world.size() == 1 ? error.what()
                                      : fmt::format("on rank {}: {} (host {})", world.rank(),
                                                    error.what(), host_name()),
                    {{world.rank(), host_name(), "failed"}});
    session.watchdog.allow_exit();
    session.mpi.abort(static_cast<int>(status_of(error)));
  }
  set_running(nullptr);
  return static_cast<int>(status);
}

}  // namespace assay
