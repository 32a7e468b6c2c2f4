#include <CLI/CLI.hpp>
#include <memory>

#include "cli/command.hpp"
#include "cli/tags.hpp"
#include "harness/lifecycle.hpp"

namespace assay::cli {
namespace {

CLI::Option* bind_flag(CLI::App& parser, const Flag& flag, bool& target) {
  return parser.add_flag("--" + flag.name, target, flag.help);
}

template <class Value>
CLI::Option* bind_flag(CLI::App& parser, const Flag& flag, std::optional<Value>& target) {
  return parser.add_option("--" + flag.name, target, flag.help);
}

template <class Value>
CLI::Option* bind_flag(CLI::App& parser, const Flag& flag, Value& target) {
  return parser.add_option("--" + flag.name, target, flag.help)->capture_default_str();
}

void add_own_flag(CLI::App& parser, const Flag& flag) {
  CLI::Option* option =
      std::visit([&](auto* target) { return bind_flag(parser, flag, *target); }, flag.target);
  if (!flag.value_name.empty()) option->type_name(flag.value_name);
  if (!flag.bare_value.empty()) option->expected(0, 1)->default_str(flag.bare_value);
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
  if (flag.range) option->check(CLI::Range((*flag.range)[0], (*flag.range)[1]));
  for (const std::string& name : flag.excludes) option->excludes(parser.get_option("--" + name));
}

Arguments transport_choices() {
  Arguments names = {"auto"};
  for (const TransportKind* kind : transport_kinds()) names.emplace_back(kind->name);
  return names;
}

Arguments backend_and_mix_choices() {
  Arguments names = backend_choices();
  for (const Backend* backend : backends()) {
    if (backend->has_gpus()) names.push_back(backend->name + std::string(beside_cpus));
  }
  return names;
}

void add_run_options(CLI::App& parser, RunOptions& options) {
  const auto common = [](CLI::Option* option) {
    return option->group("Options of all benchmarks");
  };
  common(parser.add_option("--backend", options.backend,
                           "auto uses NVIDIA GPUs if every rank has one, or else the CPU; gpu uses "
                           "a GPU of any vendor"))
      ->check(CLI::IsMember(backend_and_mix_choices()));
  common(parser.add_option(
             "--device", options.devices,
             "Use only these GPUs of each node, by index or name in 'assay info': 0,2 or radeon"))
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check((CLI::Range(0, 1023) | !CLI::Number).description(""));
  common(
      parser.add_option("--gpus-per-node", options.gpus_per_node,
                        "Fail unless each node's ranks get at least this many GPUs, of any vendor"))
      ->check(CLI::Range(1, 1024));
  common(parser.add_option("--threads", options.threads,
                           "Threads per rank (default: OMP_NUM_THREADS, or the rank's cores)"))
      ->check(CLI::Range(1, 4096));
  common(parser.add_option("--transport", options.transport, "How ranks exchange data"))
      ->check(CLI::IsMember(transport_choices()));
  common(parser.add_option("--stall-timeout", options.stall_timeout_s,
                           "End the job if a rank waits this long without progress (0: never)"))
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->capture_default_str();
  common(parser.add_option("--start-timeout", options.start_timeout_s,
                           "The limit on each step of starting or stopping MPI and the transport "
                           "(default: 60 + ranks / 20; 0: none)"))
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e9).description(""));
  common(parser.add_option("--output", options.output, "The folder to write the record to"))
      ->type_name("DIR")
      ->capture_default_str();
  common(add_tag_option(parser, options.tags));
  common(parser.add_flag("--no-telemetry", options.no_telemetry,
                         "Read no sensors, and skip measuring peak bandwidth or GEMM rate"));
  common(parser.add_flag("--json", options.json,
                         "Print the record on stdout, and all other output on stderr"));
  common(parser.add_flag("--dry-run", options.dry_run,
                         "Print the plan and its memory need, without running"));
  const auto affinity = [&](const char* flag, std::string& value, const char* help) {
    parser.add_option(flag, value, help)
        ->type_name("LIST")
        ->group("Affinity, with one colon-separated item for each rank of a node");
  };
  affinity("--gpu-affinity", options.affinity.gpus, "Each rank's GPU, such as 0:1:2:3");
  affinity("--cpu-affinity", options.affinity.cpus, "Each rank's CPUs, such as 0-13:14-27");
  affinity("--mem-affinity", options.affinity.numa_nodes,
           "Each rank's NUMA nodes, such as 0:0:1:1");
  affinity("--ucx-affinity", options.affinity.ucx_devices,
           "Each rank's network device, such as mlx5_0:mlx5_1");
  affinity("--ucx-tls", options.affinity.ucx_transports, "UCX transports, the same for all ranks");
  parser.add_option("--layout", options.report_style)->group("");
  parser.add_option("--notice", options.notices)->allow_extra_args(false)->group("");
  parser.add_option("--handover", options.result_prefix)->group("");
}

}  // namespace

Arguments backend_choices() {
  Arguments names = {"auto"};
  for (const Backend* backend : backends()) names.push_back(backend->name);
  names.emplace_back(any_gpu);
  return names;
}

Command add_benchmark_command(CLI::App& app, const Benchmark& benchmark) {
  const std::shared_ptr<Driver> driver = benchmark.make_driver();
  const auto options = std::make_shared<RunOptions>();
  CLI::App& parser = *app.add_subcommand(benchmark.description.name, benchmark.description.help);
  for (const Flag& flag : driver->flags()) add_own_flag(parser, flag);
  add_run_options(parser, *options);
  return {&parser, true, [&benchmark, driver, options](const Arguments& command) {
            options->command = command;
            if (options->gpus_per_node > 0 && options->backend == "auto")
              options->backend = any_gpu;
            return run_job(benchmark, *driver, *options);
          }};
}

Command add_worker_command(CLI::App& app, const Benchmark& benchmark) {
  const auto config = std::make_shared<std::string>();
  CLI::App& parser = *app.add_subcommand(benchmark.description.name + "-worker")->group("");
  parser.add_option("CONFIG", *config)->required();
  return {&parser, false, [&benchmark, config](const Arguments& /*command*/) {
            benchmark.work(*config);
            return 0;
          }};
}

}  // namespace assay::cli
