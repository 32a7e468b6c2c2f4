#include <fmt/format.h>

#include <algorithm>

#include "record/expectation/devices.hpp"

namespace assay {
namespace {

/// A shorter burn is dominated by its first GEMMs.
constexpr double min_gpu_burn_s = 1;

/// The rate of the kernel that limits the benchmark.
double limiting_rate(const Workload& work, const GpuModel& model) {
  return work.is_compute_bound() ? model.gemm_gflop_per_s(work.precision)
                                 : model.triad_gbyte_per_s();
}

/// Scales the reference GPU's measurements to a model that is `speed` times as fast.
Expectation scaled_from_reference(const Workload& work, const MeasuredRates& rates, double speed,
                                  const GpuModel& model) {
  // A faster GPU needs more work for each kernel launch to reach the same share of its best rate.
  // That work grows as N^2 in an LU, as the side cubed in HPCG, and as the bytes in STREAM.
  const double power = work.is_dense_solver() ? 2 : work.benchmark == "hpcg" ? 3 : 1;
  const double size =
      work.shares_one_problem() ? work.size / std::pow(speed, 1 / power) : work.size;
  Expectation expectation =
      expectation_from(rates, size, rates.derived_floor_share, 0.8,
                       fmt::format("derived from the {}'s {}", model.name,
                                   work.is_compute_bound() ? "peak rate" : "memory bandwidth"));
  expectation.basis = Expectation::Basis::derived;
  return expectation *= speed;
}

Expectation from_gpu_table(const Workload& work, const GpuModel& model, const GpuModel& reference) {
  const std::string measured_on = "measured on the " + model.name;
  const MeasuredRates* of_larger_sizes = nullptr;
  for (const MeasuredRates& rates : model.measured) {
    if (!work.is_measured_by(rates)) continue;
    if (!std::isnan(rates.at(work.size))) {
      // Version 0.1.0 ran a small HPL-MxP far more slowly, and its records must not fail a sound
      // GPU.
      const double min_share = work.benchmark == "hpl-mxp" ? 0.7 : 0.5;
      return expectation_from(rates, work.size, rates.floor_share, min_share, measured_on);
    }
    of_larger_sizes = &rates;
  }
  if (of_larger_sizes != nullptr)
    return expectation_from(*of_larger_sizes, work.size, no_figure, 0, measured_on);
  const double limit = limiting_rate(work, model);
  if (std::isnan(limit)) {
    return Expectation::unknown(
        !work.is_compute_bound()
            ? fmt::format("the hardware table has no memory bandwidth for the {}", model.name)
        : work.precision.empty() ? "the record does not name its precision"
                                 : fmt::format("the hardware table has no {} rate for the {}",
                                               work.precision, model.name));
  }
  for (const MeasuredRates& rates : reference.measured) {
    if (!work.is_measured_by(rates)) continue;
    return scaled_from_reference(work, rates, limit / limiting_rate(work, reference), model);
  }
  const bool is_one_kernel = work.has_independent_devices() || work.benchmark == "stream";
  if (!is_one_kernel)
    return Expectation::unknown("the hardware table has no rates for this kind of run");
  return {.rate = limit * (work.benchmark == "memtest" ? memtest_share_of_triad : 1),
          .basis = Expectation::Basis::derived,
          .source = fmt::format("derived from the {}'s data sheet", model.name),
          .why_no_floor = "this kind of run has not been measured on any GPU"};
}

}  // namespace

Expectation expectation_from(const MeasuredRates& rates, double size, double floor_share,
                             double min_share, const std::string& source) {
  const double rate = rates.at(size);
  Expectation expectation{.rate = rate,
                          .floor = floor_share * rate,
                          .large_problem_rate = rates.best(),
                          .basis = Expectation::Basis::measured,
                          .source = source};
  if (std::isnan(rate)) {
    expectation.rate = rates.best();
    expectation.is_of_a_larger_problem = true;
  }
  if (std::isnan(size)) expectation.drop_floor("the record does not give its problem size");
  if (!(rate >= min_share * rates.best())) expectation.drop_floor(too_small_to_judge);
  if (std::isnan(floor_share))
    expectation.drop_floor("this kind of run has not been measured on this model");
  return expectation;
}

Expectation gpu_expectation(const Workload& work, const GpuModel& model,
                            const GpuModel& reference) {
  Expectation expectation = from_gpu_table(work, model, reference);
  if (work.benchmark == "burn" && work.time_limit_s < min_gpu_burn_s) {
    expectation.drop_floor("the burn is too short to judge");
  }
  return expectation;
}

}  // namespace assay
