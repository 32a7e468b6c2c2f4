#include <fmt/chrono.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <ctime>
#include <memory>

#include "base/files.hpp"
#include "cli/benchmark.hpp"
#include "formats/hpcg_dat.hpp"
#include "formats/layouts/layouts.hpp"
#include "harness/telemetry.hpp"
#include "hpcg/results.hpp"
#include "hpcg/summary.hpp"
#include "stream/probe.hpp"

namespace assay::cli {
namespace {

struct HpcgFlags {
  RunOptions run;
  std::array<std::optional<int>, 3> sides;
  std::optional<std::string> dat;
  std::optional<std::string> memory;
  std::optional<std::string> grid;
  std::optional<double> time_s;
  std::string smoother = "symgs";
  std::string kernels = "tuned";
  hpcg::Settings settings;
};

/// A flag beats the file, which beats the default.
hpcg::Request make_request(const HpcgFlags& flags, const std::optional<HpcgDat>& dat) {
  hpcg::Request request{.settings = flags.settings};
  hpcg::Settings& settings = request.settings;
  if (flags.smoother == "jacobi") settings.smoother.kind = hpcg::Smoother::Kind::jacobi;
  const auto& names = hpcg::kernel_set_names;
  settings.kernels = static_cast<hpcg::KernelSet>(
      std::find(names.begin(), names.end(), flags.kernels) - names.begin());
  if (flags.kernels == "library" && flags.run.backend == "cpu") {
    throw InputError("--kernels library is cuSPARSE and cuBLAS, and needs --backend cuda");
  }
  settings.time_s = flags.time_s.value_or(dat ? dat->time_s : settings.time_s);
  if (dat) request.grid = dat->grid;
  if (flags.grid) request.grid = parse_grid(*flags.grid);

  const std::optional<int> largest = *std::max_element(flags.sides.begin(), flags.sides.end());
  if (flags.memory) {
    request.memory = MemoryAmount(*flags.memory);
  } else if (dat || largest) {
    Triple& local = request.local.emplace();
    for (int axis = 0; axis < 3; ++axis) {
      local[axis] = flags.sides[axis].value_or(dat ? dat->local[axis] : largest.value_or(0));
    }
  }
  return request;
}

/// Collective.
hpcg::Request read_request(const HpcgFlags& flags, const Job& job) {
  const Communicator& world = job.world;
  const std::string text = flags.dat ? job.read_input(*flags.dat) : "";
  hpcg::Request request;
  world.agree([&] {
    request = make_request(
        flags, flags.dat ? std::optional(parse_hpcg_dat(text, *flags.dat)) : std::nullopt);
    hpcg::check_request(request, world.size(), flags.run.dry_run);
  });
  return request;
}

/// In the working folder, under the reference's name.
void write_report(const std::string& text) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::string name =
      fmt::format("./HPCG-Benchmark_3.1_{:%Y-%m-%d_%H-%M-%S}", *localtime_r(&now, &local));
  while (!write_new_file(name + ".txt", text)) name += '+';
}

ExitStatus run_hpcg(const HpcgFlags& flags, const Job& job) {
  const Communicator& world = job.world;
  const hpcg::Request request = read_request(flags, job);
  RunOptions options = job.options;
  if (request.settings.kernels == hpcg::KernelSet::library) options.backend = "cuda";
  const Placement placement = place(world, options, GpuUse::linked);
  hpcg::Plan plan;
  world.agree([&] { plan = hpcg::make_plan(request, placement, world.size(), options.dry_run); });
  if (!job.begin({"hpcg", hpcg::plan_label(plan, placement), hpcg::plan_text(plan, placement),
                  hpcg::plan_json(plan, placement), plan.warnings},
                 placement)) {
    return ExitStatus::passed;
  }

  double triad_gbyte_per_s = unknown;
  if (!options.no_telemetry) {
    job.console.phase("Measuring the memory bandwidth");
    triad_gbyte_per_s = stream::probe_triad(placement, world);
  }
  Telemetry telemetry(world, placement, options);
  ExitStatus status = ExitStatus::failed;
  const auto finish = [&](const hpcg::Measurement& measurement) {
    telemetry.stop();
    Json results = hpcg::results_json(plan, placement, measurement, triad_gbyte_per_s, world);
    results["telemetry"] = telemetry.report(number_at(results, "/score/value"));
    job.recorder.add(results);
    status = job.finish(hpcg::summary_text, layouts::hpcg_report);
    world.agree([&] {
      if (!options.layout.empty() && world.is_root())
        write_report(layouts::hpcg_report(job.recorder.record()));
    });
  };
  hpcg::run_benchmark(
      plan, placement, world, job.console,
      {.after_reference =
           [&](const auto& so_far) { job.recorder.add(hpcg::reference_json(so_far)); },
       .before_sets = [&] { telemetry.start(); },
       .after_sets = finish});
  return status;
}

}  // namespace

Command add_hpcg_command(CLI::App& app) {
  const auto flags = std::make_shared<HpcgFlags>();
  CLI::App& parser = *app.add_subcommand("hpcg", "Run HPCG: conjugate gradients with multigrid");
  CLI::Option* nx = parser.add_option("--nx", flags->sides[0],
                                      "Points along x on each rank: a multiple of 8, at least 16");
  CLI::Option* ny = parser.add_option("--ny", flags->sides[1], "The same along y");
  CLI::Option* nz = parser.add_option(
      "--nz", flags->sides[2], "The same along z. A side left out takes the largest one given");
  parser.add_option("--dat", flags->dat, "Read the size, time and grid from an hpcg.dat file")
      ->type_name("FILE");
  parser
      .add_option("--memory", flags->memory,
                  "Size to this much of each GPU or node: 50%, 8GB, 8GiB (default: the least "
                  "official size)")
      ->type_name("AMOUNT")
      ->excludes(nx, ny, nz);
  parser
      .add_option("--time", flags->time_s,
                  "Of timed sets (default: 60; 0: one set; official: 1800)")
      ->type_name("SECONDS");
  parser.add_option("--grid", flags->grid, "The ranks along x, y and z, such as 2x2x1")
      ->type_name("GRID");
  parser.add_option("--smoother", flags->smoother, "Jacobi results are never official")
      ->check(CLI::IsMember({"symgs", "jacobi"}))
      ->capture_default_str();
  parser.add_option("--sweeps", flags->settings.smoother.sweeps, "Jacobi's sweeps in a smoothing")
      ->capture_default_str();
  parser.add_option("--omega", flags->settings.smoother.omega, "Jacobi's damping factor")
      ->capture_default_str();
  parser.add_option("--kernels", flags->kernels, "Ours, cuSPARSE and cuBLAS, or plain CSR")
      ->check(CLI::IsMember({"tuned", "library", "reference"}))
      ->capture_default_str();
  parser.add_flag("--strict", flags->settings.strict, "Do every product that the reference does");
  parser.add_flag("--inject-fault", flags->settings.inject_fault,
                  "Corrupt one matrix entry of the timed kernels, to see the checks fail");
  return benchmark_command(parser, flags, run_hpcg);
}

}  // namespace assay::cli
