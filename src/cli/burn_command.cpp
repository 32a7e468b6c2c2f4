#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>

#include "burn/benchmark.hpp"
#include "burn/results.hpp"
#include "burn/summary.hpp"
#include "burn/worker.hpp"
#include "cli/benchmark.hpp"
#include "formats/layouts/layouts.hpp"
#include "harness/listing.hpp"
#include "harness/provenance.hpp"

namespace assay::cli {
namespace {

constexpr const char* worker_name = "burn-worker";

struct BurnFlags {
  RunOptions run;
  std::optional<std::string> memory;
  std::string precision = "fp32";
  std::string fault = "none";
  bool list = false;
  burn::Request request;
};

burn::Request make_request(const BurnFlags& flags) {
  burn::Request request = flags.request;
  if (flags.memory) request.memory = MemoryAmount(*flags.memory);
  request.settings.precision = parse_precision(flags.precision);
  const auto& names = burn::fault_names;
  request.settings.fault =
      static_cast<burn::Fault>(std::find(names.begin(), names.end(), flags.fault) - names.begin());
  burn::check_request(request, flags.run.backend);
  return request;
}

ExitStatus list_gpus(const Job& job) {
  RunOptions options = job.options;
  options.backend = "cuda";
  options.dry_run = false;
  const Placement placement = place(job.world, options, GpuUse::all);
  Listing mine;
  for (const GpuInfo& gpu : placement.gpus) {
    mine.add(describe_gpu(gpu, placement.topology.host), gpu.name);
  }
  const Listing all = mine.gathered(job.world);
  const Json gpus = all.items();
  if (!all.is_whole()) {
    job.console.warn(fmt::format("these are {} of {} GPUs", gpus.size(), all.count()));
  }
  for (const Json& gpu : gpus) {
    if (!options.layout.empty()) {
      if (job.world.is_root()) std::cout << layouts::burn_listing(gpu);
      continue;
    }
    job.console.say(fmt::format("{}: {}, {}", burn::device_name(gpu),
                                gpu["name"].get<std::string>(),
                                format_bytes(number_at(gpu, "/memory_bytes"))));
  }
  if (options.json && job.world.is_root()) std::cout << serialize(gpus);
  return ExitStatus::passed;
}

ExitStatus run_burn(const BurnFlags& flags, const Job& job) {
  if (flags.list) return list_gpus(job);
  const Communicator& world = job.world;
  burn::Request request;
  world.agree([&] { request = make_request(flags); });
  const Placement placement = place(world, job.options, GpuUse::all);
  burn::Plan plan;
  world.agree(
      [&] { plan = burn::make_plan(request, placement, world.rank(), job.options.dry_run); });
  const int devices = static_cast<int>(world.sum(static_cast<double>(plan.units.size())));
  if (!job.begin({"burn", burn::plan_label(plan, placement, devices),
                  burn::plan_text(plan, placement, world.size(), devices),
                  burn::plan_json(plan, placement, world.size()), plan.warnings},
                 placement)) {
    return ExitStatus::passed;
  }

  // The workers inherit this thread's binding, and pin their own threads within it.
  bind_this_thread(placement.topology.binding);
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  Telemetry telemetry(world, placement, job.options);
  burn::run_burn(
      plan, placement.topology.host,
      [&](const burn::Order& order) {
        return std::vector<std::string>{program, worker_name, nlohmann::json(order).dump()};
      },
      world, job.console, telemetry, [&](const Json& part) { job.recorder.add(part); });
  return job.finish(burn::summary_text, layouts::burn_report);
}

}  // namespace

Command add_burn_command(CLI::App& app) {
  const auto flags = std::make_shared<BurnFlags>();
  burn::Settings& settings = flags->request.settings;
  CLI::App& parser = *app.add_subcommand(
      "burn", "Burn in all GPUs, or the CPUs, with matrix products that are all checked");
  parser.add_option("--time", settings.time_s, "How long to burn")
      ->type_name("SECONDS")
      ->capture_default_str();
  parser
      .add_option("--memory", flags->memory,
                  "Fill and check this much: 50%, 8GB, 8GiB (default: 90% of a GPU, 10% of a node)")
      ->type_name("AMOUNT");
  parser
      .add_option("--precision", flags->precision,
                  "The last three use tensor cores, and need a GPU")
      ->check(CLI::IsMember({"fp64", "fp32", "tf32", "fp16", "bf16"}))
      ->capture_default_str();
  parser.add_option("--n", flags->request.n, "The matrices' order (default: to suit the memory)");
  parser
      .add_option("--hang-after", settings.hang_after_s, "A device silent for this long has hung")
      ->type_name("SECONDS")
      ->capture_default_str();
  parser
      .add_option("--inject-fault", flags->fault,
                  "Plant a fault on the first device, to see it found")
      ->expected(0, 1)
      ->default_str("bit")
      ->check(CLI::IsMember(
          std::vector<std::string>(burn::fault_names.begin() + 1, burn::fault_names.end())));
  parser.add_flag("--list", flags->list, "List the GPUs that would be burned");
  return benchmark_command(parser, flags, run_burn);
}

Command add_burn_worker_command(CLI::App& app) {
  const auto order = std::make_shared<std::string>();
  CLI::App& parser = *app.add_subcommand(worker_name)->group("");
  parser.add_option("ORDER", *order)->required();
  return {&parser, false, [order](const std::vector<std::string>& /*command*/) {
            burn::run_worker(nlohmann::json::parse(*order).get<burn::Order>(), std::cin, std::cout);
            return 0;
          }};
}

}  // namespace assay::cli
