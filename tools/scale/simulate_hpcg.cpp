#include <cmath>

#include "base/stopwatch.hpp"
#include "benchmarks/hpcg/plan.hpp"
#include "benchmarks/hpcg/problem.hpp"
#include "benchmarks/hpcg/rating.hpp"
#include "benchmarks/hpcg/tuned/tuned_kernels.hpp"
#include "benchmarks/hpcg/validation.hpp"
#include "scale/network_emulator.hpp"
#include "scale/simulation.hpp"

namespace assay::scale {

Figures simulate_hpcg(const Scenario& scenario, const Placement& placement,
                      const Communicator& processes) {
  using namespace hpcg;
  Device& device = *placement.device;
  const Triple grid = parse_grid(scenario.grid);
  if (!scenario.n) throw InputError("HPCG needs --n");
  const auto side = static_cast<int>(*scenario.n);
  const Triple local = {side, side, side};
  // Validate the request as a dry run does, which checks all but the rank count and the memory.
  const Request request{.local = local, .grid = grid};
  check_request(request, 1, true);
  const auto ranks = static_cast<int>(volume(grid));
  const int rank =
      scenario.rank.value_or(grid[0] / 2 + grid[0] * (grid[1] / 2 + grid[1] * (grid[2] / 2)));

  const auto operations = make_operations(device);
  const auto transport =
      make_network_emulator(simulated_group(ranks, rank), device, scenario.fabric, {});
  Profile profile(device, section::count);
  Traffic traffic;
  const Context context{device, *operations, *transport, profile, traffic};
  const Stopwatch setup_clock;
  Problem problem = generate_problem(device, *operations, {local, grid}, rank);
  const Smoother smoother;
  Solver solver(context,
                make_tuned_kernels(context, problem, preferred_storages(context, problem, smoother),
                                   smoother, Shortcuts::vendor),
                problem[0].csr().b);
  const double setup_s = setup_clock.elapsed_s();
  const Cost finest_halo = scenario.fabric.exchange(rank, halo_swaps(problem[0].subdomain()));
  // An interior rank's own right-hand side is zero, so use a random one.
  solver.set_right_hand_side(random_vector(problem[0].subdomain().rows(), 1));
  problem.clear();

  const Stop set{.iterations = reference_iterations};
  solver.solve(set);
  profile.take();
  double total_s = 0;
  int sets = 0;
  do {
    processes.barrier();
    const Solve solve = solver.solve(set);
    if (!std::isfinite(solve.final_residual())) throw EnvironmentError("CG has broken down");
    total_s += processes.max(solve.time_s);
    ++sets;
  } while (total_s < scenario.time_s);

  const double iterations = 1.0 * sets * reference_iterations;
  const ProfileTimes times = profile.take();
  const double flops =
      model_work({local, grid}, smoother, sets, reference_iterations).flops.total();
  const TimedOverheads overheads{sets, reference_iterations, total_s, setup_s};
  const Cost all_reduce =
      scenario.fabric.all_reduce(transport->communicator().job_ranks(), sizeof(double));
  Figures figures = {{"gflop_per_s", overheads.rate(flops / ranks)},
                     {"raw_gflop_per_s", flops / ranks / total_s / 1e9},
                     {"setup_s", setup_s},
                     {"modelled_all_reduce_s", all_reduce.total_s()},
                     {"modelled_halo_s", finest_halo.total_s()},
                     {"iteration_s", total_s / iterations},
                     {"halo_s", times.of_activity(Activity::halo) / iterations},
                     {"all_reduce_s", times.of_activity(Activity::all_reduce) / iterations},
                     {"spmv_s", times.of_section(section::spmv) / iterations}};
  for (int level = 0; level < levels; ++level) {
    figures["mg" + std::to_string(level) + "_s"] =
        times.of_section(section::mg + level) / iterations;
  }
  return figures;
}

}  // namespace assay::scale
