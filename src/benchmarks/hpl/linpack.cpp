#include "benchmarks/hpl/linpack.hpp"

#include <cmath>

#include "benchmarks/hpl/results.hpp"
#include "benchmarks/hpl/tuning.hpp"
#include "formats/hpl_dat.hpp"
#include "harness/recording/provenance.hpp"
#include "platform/comm/process_grid.hpp"
#include "record/keys.hpp"

namespace assay::hpl {
namespace {

/// Weak scaling: N grows as the square root of the ranks, as the matrix's memory grows as N^2.
FlagValues scale_order(const ScaledSize& point) {
  const auto n = static_cast<double>(parse_count("size", point.size, 1e15));
  return {{"n", std::to_string(std::llround(n * std::sqrt(point.ranks / point.sharing_ranks)))}};
}

std::vector<int> squarest_sides(int ranks, const FlagValues& /*flags*/) {
  const dense::GridShape grid = dense::squarest_grid(ranks);
  return {grid.begin(), grid.end()};
}

CostModel lu_cost(const Json& plan, double memory_share) {
  const std::string precision = keys::precision.value_or(plan, "");
  const double order = number_at(plan, keys::n) * std::sqrt(memory_share);
  return {.flops = 2.0 / 3 * std::pow(order, 3),
          .is_in_fp32 = precision == "fp32",
          .on_tensor_cores = !precision.empty() && precision != "fp32"};
}

std::string dat_for_others(const Json& given) {
  return hpl_dat_text(given["n"], given["nb"], given["grid"], given["rank_order"] == "column");
}

}  // namespace

std::vector<Flag> LinpackFlags::with(const std::vector<Flag>& own) {
  std::vector<Flag> flags = {
      {"n", &n, "The matrix's order (default: from --memory)", "N"},
      {.name = "memory",
       .target = &memory,
       .help = "Choose N to fill this much memory: 50%, 8GB, 8GiB "
               "(default: 90% of a GPU, 25% of a node)",
       .value_name = "AMOUNT",
       .excludes = {"n"}},
      {"nb", &nb, "The block size (default: chosen from N and the backend)", "NB"},
      {"grid", &grid, "Process rows by columns, such as 2x3 (default: chosen from the ranks)",
       "GRID"},
      {"rank-order",
       &rank_order,
       "Ranks fill the grid by rows (default) or by columns",
       "",
       {"row", "column"}},
      {"kernels",
       &kernels,
       "Assay's own LU (tuned), or cuSOLVER or LAPACK on one rank (library)",
       "",
       {"tuned", "library"}}};
  flags.insert(flags.end(), own.begin(), own.end());
  return flags;
}

Request LinpackFlags::request(Fault fault) const {
  Request request;
  if (n) request.n = parse_count("--n", *n, max_n);
  if (nb) request.nb = parse_count("--nb", *nb, max_n);
  if (memory) request.memory = MemoryAmount(*memory);
  if (grid) request.grid = parse_2d_grid(*grid);
  request.settings = {rank_order == "column" ? dense::Order::column_major : dense::Order::row_major,
                      library() != Library::none, fault};
  return request;
}

void run_linpack(const Job& job, const Plan& plan, const Placement& placement,
                 const Linpack& benchmark) {
  const Communicator& world = job.world;
  const auto grid = dense::make_grid(world, plan.grid, plan.settings.rank_order);
  Telemetry telemetry(world, placement, job.options);
  const Measurement m =
      measure(plan, placement, world, grid, job.console, telemetry, benchmark.make_system);
  Json results = grid ? benchmark.results_json(m, *grid) : Json::object();
  const double score = number_at(results, keys::score);
  results["memory"] = describe_memory_use(world, placement);
  results["telemetry"] = telemetry.report(score);
  results["run"] = telemetry.span();
  job.recorder.add(results);
  if (grid && keys::status.of(results) == RunStatus::passed && !job.options.no_telemetry) {
    job.console.phase("Measuring the GEMM rate");
    job.recorder.add(gemm_peak_json(benchmark.measure_gemm_peak(*grid, m.total_s), score));
  }
}

StudyRules linpack_study_rules() {
  return {.size_flags = {"n", "dat"},
          .scale = scale_order,
          .default_grid = squarest_sides,
          .cost_model = lu_cost,
          .input_file = {"HPL.dat", {"nb", "grid", "rank-order"}, dat_for_others},
          .tuning = &tuning_rules()};
}

}  // namespace assay::hpl
