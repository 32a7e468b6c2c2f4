#include <bit>
#include <limits>
#include <random>

#include "benchmarks/hpl/measure.hpp"
#include "benchmarks/hpl_mxp/factors.hpp"
#include "benchmarks/hpl_mxp/plan.hpp"
#include "scale/dense_simulation.hpp"
#include "scale/network_emulator.hpp"

namespace assay::scale {
namespace {

/// The other ranks' operands: random FP16 values, which are also small when read as FP32. Every
/// position at which an Operand may begin holds a scale that makes the values tiny, so that this
/// rank's part does not overflow.
OtherRanks other_operands() {
  std::mt19937 random(std::random_device{}());
  std::vector<std::uint32_t> words(1 << 16);
  const auto half = [&] {
    const std::uint32_t bits = random();
    return (bits & 0x83ffU) | (12 - std::min(std::countl_zero(bits), 11)) << 10;
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = i % 64 == 0 ? std::bit_cast<std::uint32_t>(0x1p-10F) : half() << 16 | half();
  }
  const auto bytes = std::as_bytes(std::span(words));
  return {{bytes.begin(), bytes.end()}};
}

Figures simulate_mixed_lu(const Scenario& scenario, const hpl_mxp::Plan& plan, Device& device,
                          const Communicator& processes) {
  const dense::Grid grid = simulated_grid(scenario, plan);
  const dense::Distribution distribution = grid.distribution(plan.n, plan.nb);
  const auto transport = make_network_emulator(grid.all, device, scenario.fabric, other_operands(),
                                               scenario.forces_multi_rank_path);
  const auto kernels = dense::make_kernels<double>(device, device.stream());
  const dense::Generator generator(device, distribution,
                                   make_variant(plan.matrix, device, *kernels, distribution));
  hpl_mxp::Factors factors(device, *transport, grid, distribution, plan.precision);
  hpl_mxp::Gmres gmres(device, *transport, *kernels, grid, distribution, generator.entries());

  processes.barrier();
  const Stopwatch clock;
  factors.load(generator.entries());
  factors.factor([](double /*done*/) {});
  double solve_s = 0;
  const auto precondition = [&](const double* v, double* z) {
    const Stopwatch solve_clock;
    factors.solve(v, z);
    solve_s += solve_clock.elapsed_s();
  };
  const hpl_mxp::Refinement refinement = gmres.solve(precondition, scenario.refinements);
  const double simulated_s = clock.elapsed_s();
  if (refinement.iterations < scenario.refinements && !refinement.has_converged) {
    throw EnvironmentError("the simulated refinement has broken down");
  }
  require_normal_values(device, factors.matrix());
  return dense_figures(plan, grid, factors.take_profile(), simulated_s, solve_s);
}

}  // namespace

Figures simulate_hpl_mxp(const Scenario& scenario, const Placement& placement,
                         const Communicator& processes) {
  const hpl_mxp::Plan plan =
      hpl_mxp::make_plan({request_of(scenario)}, placement, std::numeric_limits<int>::max(), false);
  hpl_mxp::Plan warm_up = plan;
  warm_up.n = hpl::warm_up_n(plan, placement);
  simulate_mixed_lu(scenario, warm_up, *placement.device, processes);
  return simulate_mixed_lu(scenario, plan, *placement.device, processes);
}

}  // namespace assay::scale
