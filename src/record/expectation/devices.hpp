#pragma once

#include "record/expectation.hpp"

// What is expected of one GPU or of one node's CPUs, before the run's settings are considered.

namespace assay {

constexpr const char* too_small_to_judge = "the problem is too small to judge";
/// `assay memtest` must reach this share of Triad.
constexpr double memtest_share_of_triad = 0.95;

/// The expectation that measured rates give at a size. A size below all measured sizes is compared
/// with the best rate. There is no floor below `min_share` of the best rate, where latencies
/// decide the score.
Expectation expectation_from(const MeasuredRates& rates, double size, double floor_share,
                             double min_share, const std::string& source);

Expectation gpu_expectation(const Workload& work, const GpuModel& model, const GpuModel& reference);
/// `gpu` is an entry of `machine.gpus`.
Expectation link_expectation(const Workload& work, const GpuModel& model, const Json& gpu,
                             const std::string& test);
/// For a test of `assay links` between nodes.
Expectation network_expectation(const Workload& work);

/// `host` is an entry of `machine.hosts`.
Expectation cpu_expectation(const Workload& work, const CpuModel& model, const Json& host);
/// The share of a core's peak rate that the instruction set of the run's BLAS kernel allows.
double blas_kernel_share(const Workload& work, const CpuModel& model);

}  // namespace assay
