#include "cli/benchmark.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "base/files.hpp"
#include "cli/signals.hpp"
#include "cli/tags.hpp"
#include "comm/mpi_session.hpp"
#include "harness/provenance.hpp"

namespace assay::cli {
namespace {

std::vector<std::string> warnings_of(const Announcement& plan, const Placement& placement) {
  std::vector<std::string> warnings = placement.warnings;
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  return warnings;
}

void show(const Announcement& plan, const Placement& placement, Console& console) {
  console.say(plan.text);
  for (const std::string& warning : warnings_of(plan, placement)) console.warn(warning);
}

std::string with_record(const std::string& message, const std::filesystem::path& path) {
  return path.empty() ? message : fmt::format("{} (record: {})", message, path.string());
}

/// The root writes the record. The others do so a little later, in case the root has died or got no
/// signal. All are done within the second that mpirun allows.
[[noreturn]] void interrupt(const Job& job, int signal) {
  using namespace std::chrono_literals;
  const int rank = job.world.rank();
  if (rank > 0) std::this_thread::sleep_for(rank == 1 ? 400ms : 700ms);
  if (job.recorder.is_written_elsewhere()) std::_Exit(128 + signal);
  const std::string message = fmt::format("stopped by signal {} ({})", signal, strsignal(signal));
  const std::filesystem::path path = job.recorder.abandon("interrupted", message);
  if (rank == 0 || !path.empty()) {
    job.console.error(with_record(message, path));
    job.recorder.print();
  }
  std::_Exit(128 + signal);
}

}  // namespace

void add_run_options(CLI::App& parser, RunOptions& options) {
  const auto common = [](CLI::Option* option) {
    return option->group("Options of all benchmarks");
  };
  common(parser.add_option("--backend", options.backend, "auto takes a GPU if every rank has one"))
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  common(
      parser.add_option("--device", options.devices,
                        "Use only these GPUs of each node, as 'assay info' numbers them: 1 or 0,2"))
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(0, 1023).description(""));
  common(parser.add_option("--threads", options.threads,
                           "Per rank (default: OMP_NUM_THREADS, or the rank's share of the cores)"))
      ->check(CLI::Range(1, 4096));
  common(parser.add_option("--transport", options.transport, "How ranks exchange data"))
      ->check(CLI::IsMember({"auto", "mpi", "cuda-mpi", "nccl"}));
  common(parser.add_option("--output", options.output, "The record's folder"))
      ->type_name("DIR")
      ->capture_default_str();
  common(add_tag_option(parser, options.tags));
  common(parser.add_flag("--no-telemetry", options.no_telemetry,
                         "Read no sensors, and measure no ceiling to compare with"));
  common(parser.add_flag("--json", options.json, "Print the record, and all else on stderr"));
  common(parser.add_flag("--dry-run", options.dry_run, "Print the plan and its memory need only"));
  const auto affinity = [&](const char* flag, std::string& value, const char* help) {
    parser.add_option(flag, value, help)
        ->type_name("LIST")
        ->group("Affinity, with an item for each rank of a node");
  };
  affinity("--gpu-affinity", options.affinity.gpus, "Its GPU, such as 0:1:2:3");
  affinity("--cpu-affinity", options.affinity.cpus, "Its CPUs, such as 0-13:14-27");
  affinity("--mem-affinity", options.affinity.numa_nodes, "Its NUMA nodes, such as 0:0:1:1");
  affinity("--ucx-affinity", options.affinity.ucx_devices,
           "Its network device, such as mlx5_0:mlx5_1");
  affinity("--ucx-tls", options.affinity.ucx_transports, "UCX's transports, the same for all");
  parser.add_option("--layout", options.layout)->group("");
  parser.add_option("--notice", options.notices)->allow_extra_args(false)->group("");
  parser.add_option("--handover", options.handover)->group("");
}

std::string Job::read_input(const std::string& path) const {
  std::string text;
  world.agree([&] {
    if (world.is_root()) text = read_file(path, most_settings_bytes);
  });
  return world.broadcast(text);
}

void Job::preview(const std::vector<Announcement>& plans, const Placement& placement) const {
  Json all = Json::array();
  for (const Announcement& plan : plans) {
    show(plan, placement, console);
    all.push_back(plan.json);
  }
  if (options.json && world.is_root()) std::cout << serialize(all);
}

bool Job::begin(const Announcement& plan, const Placement& placement) const {
  if (options.dry_run) {
    preview({plan}, placement);
    return false;
  }
  world.agree([&] {
    if (world.is_root()) require_writable_folder(options.output);
  });
  Json record = open_record(world, plan.benchmark, options, placement);
  record["run"]["warnings"] = warnings_of(plan, placement);
  for (const std::string& notice : options.notices) record["run"]["warnings"].push_back(notice);
  record["machine"] = describe_machine(world, placement);
  record.update(plan.json, true);
  recorder.begin(record, plan.label);
  world.agree([&] {
    if (!world.is_root() || options.handover.empty()) return;
    write_new_file(options.handover + ".begun", serialize(record));
  });
  show(plan, placement, console);
  return true;
}

ExitStatus Job::finish(const View& summary, const View& layout) const {
  world.agree([&] {
    if (!world.is_root()) return;
    console.say("\n" + summary(recorder.record()));
    console.say("Record: " + recorder.finish().string());
    recorder.print();
    if (layout && !options.layout.empty() && !options.json)
      std::cout << layout(recorder.record()) << std::flush;
  });
  const std::string status = world.broadcast(recorder.record()["status"].get<std::string>());
  if (status == "error") return ExitStatus::environment;
  return status == "failed" ? ExitStatus::failed : ExitStatus::passed;
}

int run_job(const RunOptions& options, const std::function<ExitStatus(const Job&)>& body) {
  // Its fault waits for MPI, so that one rank reports it.
  std::exception_ptr affinity_fault;
  try {
    apply_affinity(options.affinity, options.command);
  } catch (const Error&) {
    affinity_fault = std::current_exception();
  }
  const sigset_t signals = block_stop_signals();
  Recorder recorder(options);
  // MPI's start and end can wait for ever on a rank that is gone, and must still yield to a signal.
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

  const MpiSession session;
  const Communicator& world = session.world();
  std::FILE* const out = options.json || !options.layout.empty() ? stderr : stdout;
  Console console(world.is_root() ? out : nullptr);
  const Job job{options, world, console, recorder};
  const auto report = [&](const std::string& message) {
    console.error(with_record(message, recorder.abandon("error", message)));
    recorder.print();
  };
  set_running(&job);
  ExitStatus status = ExitStatus::environment;
  try {
    world.agree([&] {
      if (affinity_fault) std::rethrow_exception(affinity_fault);
    });
    for (const std::string& notice : options.notices) console.warn(notice);
    status = body(job);
  } catch (const AgreedError& error) {
    if (world.is_root()) report(error.what());
    status = error.status();
  } catch (const std::exception& error) {
    report((world.size() > 1 ? fmt::format("on rank {}: ", world.rank()) : "") + error.what());
    session.abort(static_cast<int>(status_of(error)));
  }
  set_running(nullptr);
  return static_cast<int>(status);
}

}  // namespace assay::cli
