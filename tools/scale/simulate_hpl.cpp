#include <fmt/format.h>

#include <limits>

#include "benchmarks/hpl/measure.hpp"
#include "benchmarks/hpl/solver.hpp"
#include "scale/dense_simulation.hpp"
#include "scale/other_lu_ranks.hpp"

namespace assay::scale {
namespace {

/// One rank of a job, on which LUs of several orders can run in turn.
class SimulatedRank {
 public:
  SimulatedRank(const Scenario& scenario, const hpl::Plan& plan, Device& device, dense::Grid grid)
      : scenario_(scenario),
        plan_(plan),
        device_(device),
        grid_(std::move(grid)),
        others_(device, grid_, std::min(plan.n, plan.nb)),
        transport_(make_network_emulator(grid_.all, device, scenario.fabric, others_.others(),
                                         scenario.forces_multi_rank_path)) {}

  const dense::Grid& grid() const { return grid_; }

  /// Blocking: generates a system of order n. The previous one must have been destroyed.
  std::unique_ptr<dense::Lu<double>> generate(std::int64_t n) {
    const dense::Distribution distribution = grid_.distribution(n, plan_.nb);
    others_.begin(distribution);
    LatePeer* peer = nullptr;
    auto lu = std::make_unique<dense::Lu<double>>(
        device_, *transport_, grid_, distribution, dense::SlabLayout{}, dense::make_kernels<double>,
        [&](Device& on, Stream& stream) {
          auto made = std::make_unique<LatePeer>(on, stream, scenario_.fabric);
          peer = made.get();
          return made;
        });
    peer->watch(lu->update_stream());
    if (scenario_.is_impatient) lu->share_device();
    if (const auto& emulation = plan_.settings.emulation) {
      lu->use_engines(emulation->lu_engines(device_, hpl::update_size(distribution)));
      if (grid_.all.size() > 1) lu->reserve_sms(scenario_.reserved_sms);
    }
    const dense::Generator generator(device_, distribution);
    dense::make_kernels<double>(device_, device_.stream())
        ->generate(generator.entries(), lu->system().front().values);
    device_.stream().synchronize();
    return lu;
  }

 private:
  const Scenario& scenario_;
  const hpl::Plan& plan_;
  Device& device_;
  dense::Grid grid_;
  OtherLuRanks others_;
  std::unique_ptr<Transport> transport_;
};

Figures run_all_steps(const Scenario& scenario, const hpl::Plan& plan, const Placement& placement,
                      const Communicator& processes) {
  Device& device = *placement.device;
  SimulatedRank rank(scenario, plan, device, simulated_grid(scenario, plan));
  Figures figures;
  for (const std::int64_t n : {hpl::warm_up_n(plan, placement), plan.n}) {
    const auto lu = rank.generate(n);
    processes.barrier();
    const Stopwatch clock;
    lu->factor([](const dense::RowMoves& /*moves*/, double /*done*/) {});
    const double factor_s = clock.elapsed_s();
    lu->solve();
    const double simulated_s = clock.elapsed_s();
    require_normal_values(device, lu->system().front().values);
    const dense::LuProfile profile = lu->take_profile();
    figures = dense_figures(plan, rank.grid(), profile, simulated_s, simulated_s - factor_s);
    figures["suspensions"] = static_cast<double>(profile.pivot_suspensions);
  }
  return figures;
}

// A large LU has too many steps to run them all. But the steps from any point on are those of a
// smaller LU, so a *sample* runs the first few steps of an LU of a fraction of the order:
//
//   step 0      fills the pipeline
//   step 1      factors panel 2, which the sampled rank owns and which times the others' panels
//   step 2      may still be delayed by that
//   steps 3...  are ordinary steps, in which another process column factors the panel

constexpr int sampled_panel = 2;
constexpr int first_ordinary_step = 3;
constexpr int min_sampled_columns = first_ordinary_step + 1;
/// The samples are closest where the panel begins to take longer than the trailing update.
constexpr std::array sampled_percentages = {100, 70, 50, 36, 25, 15, 7};

/// The entries of a rank's trailing matrix in one step.
double area(const dense::Distribution& distribution, std::int64_t step) {
  const std::int64_t next = distribution.start(step + 1);
  return 1.0 * (distribution.local_rows() - distribution.rows.local(next)) *
         (distribution.local_columns() - distribution.columns.local(next));
}

/// A time as a function of the area: linear between the samples, constant below them, and
/// proportional above them.
class TimeByArea {
 public:
  void add(double area, double time_s) { samples_[area] = time_s; }
  double operator()(double area) const {
    const auto above = samples_.lower_bound(area);
    if (above == samples_.begin()) return above->second;
    const auto [low_area, low_s] = *std::prev(above);
    if (above == samples_.end()) return low_s * area / low_area;
    return std::lerp(low_s, above->second, (area - low_area) / (above->first - low_area));
  }

 private:
  std::map<double, double> samples_;
};

struct Sample {
  dense::Distribution distribution;
  std::vector<double> steps_s;
  dense::LuProfile profile;
  double solve_s = 0;

  double panel_s() const { return profile.seconds[static_cast<int>(dense::Phase::panel)]; }
};

Sample take_sample(SimulatedRank& rank, const hpl::Plan& plan, Device& device, int percentage) {
  struct Enough {};
  const std::int64_t n = plan.n * percentage / 100;
  // Short steps are noisier, and cheap to repeat. They must end before the rank's next panel.
  const int steps = std::min(first_ordinary_step + (percentage > 60 ? 1 : 2), plan.grid[1]);
  const auto lu = rank.generate(n);
  std::vector<std::unique_ptr<Event>> marks;
  const auto mark = [&] { marks.emplace_back(device.make_event())->record(lu->update_stream()); };
  mark();
  try {
    lu->factor([&](const dense::RowMoves& /*moves*/, double /*done*/) {
      mark();
      if (std::ssize(marks) > steps) throw Enough{};
    });
  } catch (const Enough&) {
    lu->update_stream().synchronize();
  }
  Sample sample{rank.grid().distribution(n, plan.nb)};
  for (int step = 0; step < steps; ++step) {
    const double end_age_s = marks[step + 1]->age_s();
    sample.steps_s.push_back(marks[step]->age_s() - end_age_s);
  }
  require_normal_values(device, lu->system().front().values);
  if (n == plan.n) {
    // The solve takes as long on a matrix that has not been factored to the end.
    const Stopwatch clock;
    lu->solve();
    sample.solve_s = clock.elapsed_s();
  }
  sample.profile = lu->take_profile();
  return sample;
}

/// The percentages of the order at which every rank still has a trailing matrix in all sampled
/// steps. Empty if the job is too small to sample.
std::vector<int> usable_percentages(const hpl::Plan& plan) {
  const std::int64_t min_n = (std::ranges::max(plan.grid) + 2 * first_ordinary_step) * plan.nb;
  std::vector<int> usable;
  for (const int percentage : sampled_percentages) {
    if (plan.n * percentage / 100 >= min_n) usable.push_back(percentage);
  }
  if (plan.grid[1] < min_sampled_columns || usable.size() < 4) usable.clear();
  return usable;
}

Figures run_samples(const Scenario& scenario, const hpl::Plan& plan, Device& device) {
  const std::vector<int> percentages = usable_percentages(plan);
  if (percentages.empty()) {
    throw InputError(fmt::format(
        "this job is too small to sample, as that needs {} process columns and an N of at least 3 "
        "NB (max(P, Q) + {}): give --steps all",
        min_sampled_columns, 2 * first_ordinary_step));
  }
  SimulatedRank rank(scenario, plan, device,
                     grid_of_rank(plan, sampled_panel % plan.grid[0], sampled_panel));
  take_sample(rank, plan, device, percentages[percentages.size() / 2 + 1]);  // Loads the kernels.

  Figures figures;
  std::vector<Sample> samples;
  TimeByArea ordinary_s;
  for (const int percentage : percentages) {
    const Sample& sample = samples.emplace_back(take_sample(rank, plan, device, percentage));
    const auto count = static_cast<double>(sample.steps_s.size() - first_ordinary_step);
    double mean_area = 0;
    double mean_s = 0;
    for (int step = first_ordinary_step; step < std::ssize(sample.steps_s); ++step) {
      mean_area += area(sample.distribution, step) / count;
      mean_s += sample.steps_s[step] / count;
    }
    ordinary_s.add(mean_area, mean_s);
    figures[fmt::format("step_at_{:03}_s", percentage)] = mean_s;
    figures[fmt::format("panel_at_{:03}_s", percentage)] = sample.panel_s();
    figures["suspensions"] += static_cast<double>(sample.profile.pivot_suspensions);
  }
  const auto excess_s = [&](const Sample& sample, int step) {
    return sample.steps_s[step] - ordinary_s(area(sample.distribution, step));
  };
  TimeByArea own_panel_s;  // What a step costs beyond an ordinary one if the rank owns the panel.
  for (const Sample& sample : samples) {
    own_panel_s.add(area(sample.distribution, 1),
                    std::max(0.0, excess_s(sample, 1) + excess_s(sample, 2)));
  }

  // Nothing hides the first panel, and the process rows take turns in the triangular solve.
  const Sample& whole = samples.front();
  double total_s =
      whole.panel_s() + std::max(0.0, excess_s(whole, 0)) + plan.grid[0] * whole.solve_s;
  const dense::Distribution busiest = simulated_grid(scenario, plan).distribution(plan.n, plan.nb);
  for (std::int64_t step = 0; step < busiest.steps(); ++step) {
    total_s += ordinary_s(area(busiest, step));
    if (busiest.columns.owns(busiest.start(step + 1))) total_s += own_panel_s(area(busiest, step));
  }
  figures["solve_s"] = whole.solve_s;
  figures.merge(job_figures(plan, total_s));
  return figures;
}

}  // namespace

Figures simulate_hpl(const Scenario& scenario, const Placement& placement,
                     const Communicator& processes) {
  const hpl::Plan plan =
      hpl::make_plan(request_of(scenario), placement, std::numeric_limits<int>::max(), false);
  // With few process columns, the rank's own panels matter too much to be estimated.
  const bool suits_samples = plan.grid[1] >= 8 && !usable_percentages(plan).empty();
  return scenario.samples_steps.value_or(suits_samples)
             ? run_samples(scenario, plan, *placement.device)
             : run_all_steps(scenario, plan, placement, processes);
}

}  // namespace assay::scale
