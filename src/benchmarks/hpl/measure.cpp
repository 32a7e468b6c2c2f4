#include "benchmarks/hpl/measure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::hpl {

std::int64_t warm_up_n(const Plan& plan, const Placement& placement) {
  if (plan.warms_up_at_full_size) return plan.n;
  if (!placement.on_gpu()) return std::min<std::int64_t>({plan.n, 4 * plan.nb, 1024});
  // cuSOLVER picks its kernels by the order, and loading them takes longer than a solve at N =
  // 4096.
  if (plan.settings.uses_library) return std::min<std::int64_t>(plan.n, 32768);
  // With a wide NB, the warm-up needs three blocks to reach every kind of GEMM. A single GPU gets
  // up to 16 blocks, as only its runs are short enough for loading the rarer kernels to matter.
  const std::int64_t blocks = plan.grid[0] * plan.grid[1] == 1 ? 16 : 4;
  const std::int64_t most =
      std::min(blocks * plan.nb, std::clamp<std::int64_t>(3 * plan.nb, 8192, 12288));
  if (plan.nb > most) return std::min(plan.n, most);
  // The warm-up keeps the timed run's narrow last block, whose kernels take 30 ms to load on an
  // H200.
  return std::min(plan.n, (most + plan.nb - 1) / plan.nb * plan.nb + plan.n % plan.nb);
}

Measurement measure(const Plan& plan, const Placement& placement, const Communicator& world,
                    const std::optional<dense::Grid>& grid, Console& console, Telemetry& telemetry,
                    const SystemFactory& make_system) {
  console.phase("Generating the matrix");
  const Stopwatch setup_clock;
  // LAPACK's threads would otherwise inherit this thread's binding to a single core.
  if (plan.settings.uses_library && placement.pinned) bind_this_thread(placement.cpus.cpus());
  std::unique_ptr<LinearSystem> run;
  const auto generate = [&](std::int64_t n) {
    world.agree([&] {
      run.reset();
      if (grid) run = make_system(n, *grid);
    });
    if (run) run->connect();
  };
  generate(warm_up_n(plan, placement));
  if (run) {
    run->factor([](double /*done*/) {});
    run->solve();
  }
  generate(plan.n);
  const Fault fault = plan.settings.fault;
  if (run && fault != Fault::none && fault != Fault::factor) run->inject(fault);
  const double setup_s = setup_clock.elapsed_s();

  console.phase("Solving");
  telemetry.start();
  if (!run || !grid) {
    world.barrier();
    telemetry.stop();
    return {};
  }
  grid->all.barrier();
  const Stopwatch clock;
  run->factor([&](double fraction) {
    world.note_progress();
    console.progress(fraction, fmt::format("{:.1f} GFLOP/s so far",
                                           fraction * plan.flops() / clock.elapsed_s() / 1e9));
  });
  const double factor_s = clock.elapsed_s();
  if (fault == Fault::factor) run->inject(fault);
  run->solve();
  const double total_s = clock.elapsed_s();
  world.barrier();
  telemetry.stop();

  console.phase("Checking");
  Measurement m;
  m.setup_s = grid->all.max(setup_s);
  m.factor_s = grid->all.max(factor_s);
  m.total_s = grid->all.max(total_s);
  const Stopwatch check_clock;
  run->check(m);
  m.check_s = grid->all.max(check_clock.elapsed_s());
  return m;
}

}  // namespace assay::hpl
