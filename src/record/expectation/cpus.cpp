#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "record/expectation/devices.hpp"

namespace assay {
namespace {

/// The share of the peak rate that a BLAS's GEMM reaches.
constexpr double cpu_gemm_efficiency = 0.85;
/// An LU reaches x / (x + its half-rate size) of the GEMM rate, where x = N / cores^(3/4). HPL's
/// size fits the best runs on 1 to 16 cores, from N = 2500 to 24000, within about a tenth.
constexpr double hpl_half_rate_size = 400;
/// HPL-MxP also converts the matrix and refines the answer. Its size fits the median runs on one
/// and two Zen 5 cores, from N = 2000 to 12000, within about a sixth.
constexpr double hpl_mxp_half_rate_size = 1300;
/// The x from which an LU has a floor.
constexpr double min_judged_lu_size = 2000;
/// A smaller LU ends within seconds on a few cores, which is too short to judge a node by.
constexpr double min_judged_lu_n = 12000;
/// Floors as shares of the peak at the nominal clock rate. AVX-512 can lower the clock by a third.
constexpr double cpu_burn_floor_share = 0.5;
constexpr double cpu_lu_floor_share = 0.35;
constexpr double min_cpu_burn_s = 30;
/// Triad's share of the memory's peak rate. Microway's table of typical rates has 70% to 84%.
constexpr double cpu_triad_share = 0.75;
/// HPCG's GFLOP/s for each GB/s of Triad: 0.22 on 16 Sapphire Rapids cores, and 0.17 on two
/// Emerald Rapids cores.
constexpr double hpcg_flop_per_triad_byte = 0.19;

bool is_virtual_machine(const Json& host) {
  return host.contains("is_virtual") && host["is_virtual"] == true;
}

Expectation from_cpu_peak(const Workload& work, const CpuModel& model, const Json& host) {
  const double cores = work.cores_on(host);
  if (std::isnan(cores * model.core_peak_gflop_per_s())) {
    return Expectation::unknown("the CPU's clock rate or its FLOPs per cycle are not known", true);
  }
  const bool is_bf16 = work.precision == "bf16";
  if (work.precision != "fp64" && work.precision != "fp32" && !is_bf16) {
    return Expectation::unknown("the hardware table has no rate for a CPU in this precision");
  }
  const double per_cycle = model.fp64_per_cycle * (work.precision == "fp64" ? 1 : 2);
  // Vector code runs between the nominal clock and the boost clock that scalar code gets. A
  // measured clock never lowers the expectation, or a throttled CPU would look sound.
  const double ghz = (model.clock_mhz + std::fmax(model.clock_mhz, work.clock_mhz)) / 2e3;
  const bool is_lu = work.is_dense_solver();
  Expectation expectation{
      .rate = cpu_gemm_efficiency * cores * per_cycle * ghz,
      .floor = (is_lu ? cpu_lu_floor_share : cpu_burn_floor_share) * cores * per_cycle *
               model.clock_mhz / 1e3 * blas_kernel_share(work, model),
      .basis = Expectation::Basis::derived,
      .source = fmt::format("derived from {} x {} FLOP/cycle x {:.1f} GHz",
                            counted(std::llround(cores), "core"), per_cycle, ghz)};
  const double speedup = is_bf16 ? model.bf16_speedup : 1;
  if (is_bf16) {
    expectation *= speedup;
    expectation.source += fmt::format(" x {:g} for BF16", speedup);
    expectation.drop_floor("a CPU's rate in BF16 depends on the kernel that oneDNN chooses");
  }
  // A virtual machine's cores may be the hardware threads of half as many cores.
  if (is_virtual_machine(host)) expectation.floor /= 2;
  if (model.is_assumed) {
    expectation.is_model_unknown = true;
    expectation.drop_floor(fmt::format("the CPU model '{}' is not in the hardware table",
                                       text_or_empty(host, "/cpu_model")));
  }
  if (!is_lu) {
    if (!(work.time_limit_s >= min_cpu_burn_s))
      expectation.drop_floor("the burn is too short to judge");
    if (!(work.size >= 2048)) expectation.drop_floor(too_small_to_judge);
    return expectation;
  }
  // A few cores of a large CPU can sustain their full boost clock.
  if (work.own_gemm_gflop_per_s > expectation.rate) {
    expectation.rate = work.own_gemm_gflop_per_s;
    expectation.source =
        fmt::format("derived from the cores' GEMM rate of {:.0f} GFLOP/s", expectation.rate);
  }
  // Faster GEMMs leave more of the time to the panels and the refinement, which gain nothing.
  const double x = work.size / std::pow(cores, 0.75) / speedup;
  const double half_rate_size =
      work.benchmark == "hpl" ? hpl_half_rate_size : hpl_mxp_half_rate_size;
  const auto efficiency = [&](double size) { return size / (size + half_rate_size); };
  expectation.large_problem_rate = expectation.rate * efficiency(10 * half_rate_size);
  if (x >= half_rate_size) {
    expectation.rate *= efficiency(x);
  } else {
    expectation.rate = expectation.large_problem_rate;
    expectation.is_of_a_larger_problem = true;
  }
  if (!(x >= min_judged_lu_size && work.size >= min_judged_lu_n))
    expectation.drop_floor(too_small_to_judge);
  return expectation;
}

Expectation from_cpu_memory(const Workload& work, const CpuModel& model, const Json& host) {
  const bool has_whole_node =
      !is_virtual_machine(host) && work.cores_on(host) == number_at(host, "/cores");
  const double peak = model.memory_gbyte_per_s * number_at(host, "/sockets");
  Expectation expectation{
      .rate = cpu_triad_share * peak,
      .basis = Expectation::Basis::derived,
      .source = fmt::format("derived from a memory bandwidth of {:.0f} GB/s", peak),
      .why_no_floor = "the rate depends on the memory modules that are fitted"};
  if (!has_whole_node || std::isnan(peak)) {
    expectation.rate = work.own_triad_gbyte_per_s;
    expectation.source = "derived from the Triad rate that this run measured";
  }
  if (std::isnan(expectation.rate)) {
    return Expectation::unknown(
        has_whole_node ? "the hardware table has no memory bandwidth for this CPU"
        : is_virtual_machine(host)
            ? "a virtual machine's share of the memory bandwidth is not known"
            : "the memory bandwidth of a part of a node's cores is not known");
  }
  return expectation *= work.benchmark == "hpcg"      ? hpcg_flop_per_triad_byte
                        : work.benchmark == "memtest" ? memtest_share_of_triad
                                                      : 1;
}

}  // namespace

double blas_kernel_share(const Workload& work, const CpuModel& model) {
  // These are OpenBLAS's names for its x86 kernels without AVX-512.
  static const std::map<std::string, std::string> instruction_sets = {
      {"haswell", "avx2"},  {"zen", "avx2"},       {"excavator", "avx2"},  {"sandybridge", "avx"},
      {"bulldozer", "avx"}, {"piledriver", "avx"}, {"steamroller", "avx"}, {"nehalem", "sse2"},
      {"core2", "sse2"},    {"penryn", "sse2"},    {"dunnington", "sse2"}, {"prescott", "sse2"},
      {"katmai", "sse2"},   {"atom", "sse2"},      {"barcelona", "sse2"},  {"opteron", "sse2"}};
  const auto kernel = instruction_sets.find(lower_case(work.blas_kernel));
  if (kernel == instruction_sets.end()) return 1;
  return std::fmin(1, max_fp64_per_cycle(kernel->second) / model.fp64_per_cycle);
}

Expectation cpu_expectation(const Workload& work, const CpuModel& model, const Json& host) {
  for (const MeasuredRates& rates : model.measured) {
    if (!work.is_measured_by(rates) || rates.cores != work.cores_on(host)) continue;
    return expectation_from(rates, work.size, rates.floor_share, 0.5, "measured on such a node");
  }
  if (work.is_compute_bound()) return from_cpu_peak(work, model, host);
  if (work.benchmark == "hpcg" || work.benchmark == "stream" || work.benchmark == "memtest") {
    return from_cpu_memory(work, model, host);
  }
  return Expectation::unknown("the hardware table has no rates for this kind of run");
}

}  // namespace assay
