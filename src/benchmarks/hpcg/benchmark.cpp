#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <sstream>

#include "base/files.hpp"
#include "benchmarks/hpcg/cost.hpp"
#include "benchmarks/hpcg/description.hpp"
#include "benchmarks/hpcg/mixed.hpp"
#include "benchmarks/hpcg/rank_planes.hpp"
#include "benchmarks/hpcg/results.hpp"
#include "benchmarks/hpcg/scaling.hpp"
#include "benchmarks/hpcg/summary.hpp"
#include "benchmarks/hpcg/tuning.hpp"
#include "benchmarks/stream/probe.hpp"
#include "formats/hpcg_dat.hpp"
#include "formats/reports/reports.hpp"
#include "harness/driver.hpp"
#include "harness/recording/telemetry.hpp"
#include "record/keys.hpp"

namespace assay::hpcg {
namespace {

/// Runs all of HPCG's phases. Collective. `ordered` has the job's ranks in process-grid order. The
/// phases' memory stays allocated in `phases` after the return.
void run(const Plan& plan, const Job& job, const Placement& placement, const Communicator& ordered,
         std::shared_ptr<Phases>& phases) {
  const Communicator& world = job.world;
  double triad_gbyte_per_s = unknown;
  if (!job.options.no_telemetry && placement.mix.empty()) {
    job.console.phase("Measuring the memory bandwidth");
    triad_gbyte_per_s = stream::probe_triad(placement, world);
  }
  Telemetry telemetry(world, placement, job.options);
  phases = std::make_shared<Phases>(plan, placement, ordered, job.console);
  phases->set_up();
  phases->solve_with_reference();
  job.recorder.add(reference_json(phases->measurement()));
  phases->optimise();
  phases->validate();
  phases->calibrate();
  telemetry.start();
  phases->run_sets();
  telemetry.stop();
  phases->solve_to_tolerance();
  Json results = results_json(plan, placement, phases->measurement(), triad_gbyte_per_s, world);
  if (!placement.mix.empty()) {
    results["backends"] = backends_json(plan, placement, phases->measurement(), ordered);
  }
  results["telemetry"] = telemetry.report(number_at(results, keys::score));
  results["run"] = telemetry.span();
  job.recorder.add(results);
}

class HpcgDriver final : public Driver {
 public:
  std::vector<Flag> flags() override {
    CgSettings& settings = request_.settings;
    return {
        {"nx", &sides_[0], "Points along x on each rank: a multiple of 8, at least 16"},
        {"ny", &sides_[1], "Points along y on each rank"},
        {"nz", &sides_[2], "Points along z on each rank. A side left out equals the largest given"},
        {"dat", &dat_, "Read the size, time and grid from an hpcg.dat file", "FILE"},
        {.name = "memory",
         .target = &memory_,
         .help = "Size the problem to this much of each GPU or node: 50%, 8GB, 8GiB (default: the "
                 "smallest official size)",
         .value_name = "AMOUNT",
         .excludes = {"nx", "ny", "nz"}},
        {.name = "z-sizes",
         .target = &z_sizes_,
         .help = "nz for each z-plane of ranks, such as 32,32,16. With cuda+cpu: a GPU rank's nz, "
                 "then a CPU rank's",
         .value_name = "LIST",
         .excludes = {"memory"}},
        {.name = "pz",
         .target = &split_,
         .help = "As in the reference code: this many z-planes of ranks have the nz of --zl, and "
                 "the rest have that of --zu",
         .range = {{1, 1'000'000}},
         .excludes = {"memory", "z-sizes"}},
        {"zl", &lower_nz_, "nz of the first --pz z-planes of ranks"},
        {"zu", &upper_nz_, "nz of the z-planes of ranks after the first --pz"},
        {.name = "cpu-share",
         .target = &request_.cpu_share,
         .help = "With cuda+cpu: the CPUs' share of the rows, such as 0.1 (default: measured)",
         .value_name = "FRACTION",
         .excludes = {"z-sizes", "pz"}},
        {"time", &time_s_,
         "Run timed CG sets for this long (default: 60; 0: one set; official: 1800)", "SECONDS"},
        {"tolerance", &settings.tolerance,
         "Also time a solve to this relative residual, such as 1e-9", "T"},
        {"grid", &grid_, "The process grid: ranks along x, y and z, such as 2x2x1", "GRID"},
        {"smoother",
         &smoother_,
         "The multigrid smoother. Jacobi results are never official",
         "",
         {"symgs", "jacobi"}},
        {"sweeps", &settings.smoother.sweeps, "Jacobi sweeps in each smoothing step"},
        {"omega", &settings.smoother.omega, "Jacobi's damping factor"},
        {"kernels",
         &kernels_,
         "tuned: Assay's own; library: cuSPARSE or MKL; reference: plain CSR",
         "",
         {kernel_choice_names.begin(), kernel_choice_names.end()}},
        {"shortcuts",
         &shortcuts_,
         "Which redundant SpMV work to skip: none, vendor (as NVIDIA and AMD do), or all "
         "(unofficial)",
         "",
         {shortcut_names.begin(), shortcut_names.end()}},
        {"inject-fault", &settings.inject_fault,
         "Corrupt one matrix entry of the timed kernels, to see the checks fail"}};
  }

  Library read(const Job& job) override {
    const std::string text = dat_ ? job.read_input(*dat_) : "";
    job.world.agree([&] {
      complete_request(dat_ ? std::optional(parse_hpcg_dat(text, *dat_)) : std::nullopt,
                       job.world.size());
      check_request(request_, job.world.size(), job.options.dry_run);
    });
    require_one_problem(job.world);
    return request_.settings.kernels == KernelChoice::library ? make_library.library
                                                              : Library::none;
  }

  std::vector<PlannedRun> plan(const Job& job, const Placement& placement) override {
    Communicator ordered = job.world;
    if (placement.is_hybrid) {
      plan_ = make_mixed_plan(request_, job, placement, ordered);
    } else {
      job.world.agree(
          [&] { plan_ = make_plan(request_, placement, job.world.size(), job.options.dry_run); });
    }
    const RunEstimate estimate = estimate_run(plan_, job, placement);
    return {{plan_label(plan_, placement), plan_text(plan_, placement, estimate),
             plan_json(plan_, placement), plan_.warnings,
             [&, ordered, phases = std::shared_ptr<Phases>()]() mutable {
               run(plan_, job, placement, ordered, phases);
             }}};
  }

  /// Prints the report, and also writes it to the working folder under the file name that the
  /// reference code uses.
  void report(const Job& job, const Json& record) override {
    const std::string text = reports::hpcg_report(record);
    job.print_report(text);
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::string name =
        fmt::format("./HPCG-Benchmark_3.1_{:%Y-%m-%d_%H-%M-%S}", *localtime_r(&now, &local));
    while (!write_new_file(name + ".txt", text)) name += '+';
  }

 private:
  /// Fills in request_. A flag overrides hpcg.dat, which overrides the default.
  void complete_request(const std::optional<HpcgDat>& dat, int ranks) {
    CgSettings& settings = request_.settings;
    if (smoother_ == "jacobi") settings.smoother.kind = Smoother::Kind::jacobi;
    settings.kernels = enum_named<KernelChoice>(kernel_choice_names, kernels_);
    settings.shortcuts = enum_named<Shortcuts>(shortcut_names, shortcuts_);
    settings.time_s = time_s_.value_or(dat ? dat->time_s : settings.time_s);
    if (dat) request_.grid = dat->grid;
    if (grid_) request_.grid = parse_grid(*grid_);

    read_z_sizes(ranks);
    std::array sides = sides_;
    std::optional<int> largest = *std::max_element(sides.begin(), sides.end());
    if (!request_.z_sizes.empty()) {
      sides[2] = std::ranges::max(request_.z_sizes);
      largest = sides[0] || sides[1] ? std::max(sides[0], sides[1]) : sides[2];
    }
    if (memory_) {
      request_.memory = MemoryAmount(*memory_);
    } else if (dat || largest) {
      Triple& local = request_.local.emplace();
      for (int axis = 0; axis < 3; ++axis) {
        local[axis] = sides[axis].value_or(dat ? dat->local[axis] : largest.value_or(0));
      }
    }
  }

  /// Reads --z-sizes, or --pz, --zl and --zu. The reference code is also given each rank's own
  /// --nz, so --nz may equal any of the z sizes.
  void read_z_sizes(int ranks) {
    std::vector<int>& sizes = request_.z_sizes;
    if (split_ && lower_nz_ && upper_nz_) {
      sizes = ZSplit{*split_, *lower_nz_, *upper_nz_}.z_sizes(request_.grid, ranks);
    } else if (split_ || lower_nz_ || upper_nz_) {
      throw InputError("give all of --pz, --zl and --zu");
    } else if (z_sizes_) {
      std::istringstream list(*z_sizes_ + ",");
      for (std::string size; std::getline(list, size, ',');) {
        sizes.push_back(static_cast<int>(parse_count("--z-sizes", size, 1e9)));
      }
    }
    const std::optional<int> nz = sides_[2];
    if (nz && !sizes.empty() && std::ranges::count(sizes, *nz) == 0) {
      throw InputError(
          fmt::format("--nz {} is not the nz of any z-plane of ranks: leave it out", *nz));
    }
  }

  /// Checks that all ranks were given the same sizes and grid, because a launcher can give each
  /// rank its own flags. Collective.
  void require_one_problem(const Communicator& world) const {
    const std::string mine = fmt::format("{} {} {} {}", request_.local.value_or(Triple{}),
                                         request_.grid.value_or(Triple{}), request_.z_sizes,
                                         request_.cpu_share.value_or(0));
    const std::string roots = world.broadcast(mine);
    world.agree([&] {
      if (mine == roots) return;
      throw InputError(
          fmt::format("ranks 0 and {} were given different sizes or grids: for unequal subdomains, "
                      "give every rank the same --z-sizes",
                      world.rank()));
    });
  }

  std::optional<std::string> z_sizes_;
  std::optional<int> split_;
  std::optional<int> lower_nz_;
  std::optional<int> upper_nz_;
  std::array<std::optional<int>, 3> sides_;
  std::optional<std::string> dat_;
  std::optional<std::string> memory_;
  std::optional<std::string> grid_;
  std::optional<double> time_s_;
  std::string smoother_ = "symgs";
  std::string kernels_ = "tuned";
  std::string shortcuts_ = "vendor";
  Request request_;
  Plan plan_;
};

std::string dat_for_others(const Json& given) {
  return hpcg_dat_text({{given["nx"], given["ny"], given["nz"]},
                        given["time_s"],
                        given["grid"].get<std::array<int, 3>>()});
}

}  // namespace

const Benchmark& benchmark() {
  static const Benchmark hpcg = {
      .description = description(),
      .gpu_use = GpuUse::linked,
      .mixes_backends = true,
      .make_driver = make_driver<HpcgDriver>,
      .summary = summary_text,
      .study = {.size_flags = {"nx", "ny", "nz", "dat", "z-sizes", "pz"},
                .scale = scale_local_size,
                .default_grid = default_sides,
                .cost_model = cost_model,
                .input_file = {"hpcg.dat", {"time", "grid"}, dat_for_others},
                .tuning = &tuning_rules()}};
  return hpcg;
}

}  // namespace assay::hpcg
