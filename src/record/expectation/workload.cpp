#include "record/expectation/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/backend_names.hpp"
#include "base/units.hpp"
#include "record/keys.hpp"

namespace assay {
namespace {

std::string text_of_key(const Json& record, const keys::Text& key) {
  return text_or_empty(record, key.pointer().to_string().c_str());
}

/// A count that is at least 1, even if the record lacks it.
double count_or_one(double count) { return std::fmax(1, count); }

double size_per_device(const Json& record, const Workload& work) {
  const double ranks_per_device = work.on_gpus ? 1 : work.ranks / work.nodes;
  if (work.is_dense_solver()) return number_at(record, keys::n) / std::sqrt(work.devices());
  if (work.benchmark == "hpcg") {
    return std::cbrt(number_at(record, "/problem/local/0") * number_at(record, "/problem/local/1") *
                     number_at(record, "/problem/local/2") * ranks_per_device);
  }
  if (work.benchmark == "stream") {
    return number_at(record, keys::n) * (work.precision == "fp32" ? 4 : 8) * ranks_per_device;
  }
  if (work.benchmark == "links") return number_at(record, "/parameters/max_bytes");
  return work.benchmark == "memtest" ? 1 : number_at(record, keys::n);
}

void read_fastest_ports(const Json& record, Workload& work) {
  const Json::json_pointer list("/telemetry/ports");
  if (!record.contains(list)) return;
  for (const Json& port : record[list]) {
    const double rate = number_at(port, "/rate_gbit_per_s") / 8;
    if (std::isnan(rate) || rate < work.port_gbyte_per_s ||
        text_or_empty(port, "/host") != text_or_empty(record, "/machine/hosts/0/name"))
      continue;
    work.ports = rate == work.port_gbyte_per_s ? work.ports + 1 : 1;
    work.port_gbyte_per_s = rate;
  }
}

std::string why_rates_do_not_apply(const Json& record, const Workload& work) {
  if (work.backend.ends_with(beside_cpus)) return "the run mixes GPUs and CPUs";
  if (keys::emulation_bits.is_in(record))
    return "the hardware table has no rates for emulated FP64";
  if (text_of_key(record, keys::smoother) == "jacobi") {
    return "the hardware table has no rates for the Jacobi smoother";
  }
  if (number_at(record, "/parameters/duty") < 1) return "--duty leaves the devices idle at times";
  if (work.benchmark == "stream" && work.size < 2 * work.cache_bytes) {
    return "the arrays are too small, so that the run measures the cache";
  }
  return {};
}

/// The smallest and the largest NB that cost little. The range includes every default.
/// On an H100 at N = 40000, HPL loses 13% with NB = 384 and 29% with 192. HPL-MxP at N = 65536
/// loses 28% with NB = 1024, and 73% with 1025.
std::pair<double, double> suitable_block_sizes(const Workload& work) {
  const double n = work.size;
  if (!work.on_gpus) return {n >= 8000 ? 128 : n >= 1000 ? 48 : 0, std::fmax(1024, n / 24)};
  const double min_nb = n >= 12000 ? 512 : n >= 6000 ? 256 : 0;
  if (work.benchmark == "hpl") return {n >= 24000 ? 1024 : min_nb, std::fmax(1024, n / 12)};
  return {n >= 24000 ? 2048 : min_nb, std::fmax(4096, n / 12)};
}

void add_block_size_handicap(const Json& record, Workload& work) {
  const double nb = number_at(record, keys::nb);
  const auto [min_nb, max_nb] = suitable_block_sizes(work);
  const char* flaw = nullptr;
  if (work.on_gpus && std::fmod(nb, 16) > 0)
    flaw = "no multiple of 16, which the tensor cores need";
  if (nb > max_nb) flaw = "so large that the panel factorisation takes much of the time";
  if (nb < min_nb) flaw = "too small for an efficient GEMM";
  if (flaw == nullptr) return;
  work.handicaps.push_back(
      {"block_size", fmt::format("NB = {} is {}", nb, flaw),
       "leave NB at its default, and not at a value from another code's HPL.dat"});
}

void add_handicaps(const Json& record, Workload& work) {
  const auto add = [&](const char* kind, const std::string& message, const std::string& remedy) {
    work.handicaps.push_back({kind, message, remedy});
  };
  if (work.is_dense_solver() && work.why_incomparable.empty())
    add_block_size_handicap(record, work);
  const std::string kernels = text_or_empty(record, "/implementation/kernels");
  if (work.shares_one_problem() && (kernels == "library" || kernels == "reference")) {
    add("settings", fmt::format("the {} kernels are slower than the tuned kernels", kernels),
        "leave out --kernels");
  }
  if (text_of_key(record, keys::shortcuts) == "none") {
    add("settings", "--shortcuts none does SpMV work that the vendors' codes skip",
        "leave out --shortcuts");
  }
  if (number_at(record, "/parameters/device_memory_bytes") > 0) {
    add("settings", "--device-memory moves a part of the matrix to the host",
        "leave out --device-memory");
  }
  if (!text_or_empty(record, "/implementation/libraries/opencl_cpu_device").empty()) {
    add("settings", "the kernels ran on the CPUs through OpenCL", "give --backend cpu");
  }
  if (text_or_empty(record, "/implementation/libraries/bf16_kernel") == "emulated") {
    add("settings", "BF16 was emulated with FP32 arithmetic", "give --precision fp32");
  }
  if (!work.on_gpus) return;
  if (const double sharing = number_at(record, "/decomposition/ranks_per_gpu"); sharing > 1) {
    add("shared_gpu", fmt::format("{} ranks take turns on one GPU", sharing),
        "start one rank for each GPU");
  }
  const bool communicates =
      work.shares_one_problem() || (!work.link_test.empty() && work.link_test != "host");
  if (communicates && work.gpus > 1 && text_of_key(record, keys::transport) == "mpi") {
    add("host_staging", "messages between GPUs are staged through host memory",
        "install NCCL or a GPU-aware MPI, and leave out --transport");
  }
}

}  // namespace

double Workload::cores_on(const Json& host) const {
  const double used = threads * ranks / nodes;
  return std::isnan(used) ? used : std::fmin(used, number_at(host, "/cores"));
}

bool Workload::is_measured_by(const MeasuredRates& rates) const {
  return rates.benchmark == benchmark && (rates.backend.empty() || rates.backend == backend) &&
         (rates.precision.empty() || rates.precision == precision);
}

std::string blas_kernel_of(const Json& record) {
  const Json techniques = record.value(keys::optimizations.pointer(), Json::array());
  if (text_of_key(record, keys::precision) == "bf16" ||
      std::count(techniques.begin(), techniques.end(), "packed_gemm") > 0) {
    return {};
  }
  return text_or_empty(record, "/implementation/libraries/blas_kernel");
}

Workload workload_of_record(const Json& record) {
  const Json::json_pointer gpu_list("/machine/gpus");
  const double listed_gpus =
      record.contains(gpu_list) ? static_cast<double>(record[gpu_list].size()) : 0;
  Workload work{.benchmark = text_of_key(record, keys::benchmark),
                .backend = text_of_key(record, keys::backend),
                .precision = text_of_key(record, keys::precision),
                .is_other_program = is_from_another_program(record),
                .gpus = std::fmax(listed_gpus, number_at(record, "/machine/gpu_count")),
                .nodes = count_or_one(number_at(record, keys::nodes)),
                .ranks = count_or_one(number_at(record, keys::ranks)),
                .threads = number_at(record, keys::threads_per_rank),
                .time_limit_s = number_at(record, keys::time_limit_s),
                .clock_mhz = number_at(record, "/conditions/clock_mhz")};
  work.on_gpus = work.gpus > 0 ||
                 (names_gpus(work.backend) &&
                  !record.contains("/implementation/libraries/opencl_cpu_device"_json_pointer));
  work.gpus = std::fmax(1, work.gpus);
  if (work.benchmark == "hpl") work.precision = "fp64";
  if (work.benchmark == "links") work.link_test = text_of_key(record, keys::score_test);
  if (work.is_compute_bound() && !work.on_gpus) work.blas_kernel = blas_kernel_of(record);
  work.size = size_per_device(record, work);
  work.cache_bytes = number_at(record, "/problem/cache_bytes") * work.ranks / work.devices();
  work.credited_share = std::fmin(1, number_at(record, "/validation/reference_iterations") /
                                         number_at(record, "/validation/optimized_iterations"));
  // Other load slows the run's measurements of Triad and GEMM as much as it slows the run.
  const double own_share =
      1 - std::fmin(0.9, std::fmax(0, number_at(record, "/conditions/other_load_share")));
  work.own_triad_gbyte_per_s =
      number_at(record, "/bandwidth/triad_gbyte_per_s") / work.nodes / own_share;
  work.own_gemm_gflop_per_s =
      number_at(record, "/rating/gemm/gflop_per_s") / work.nodes / own_share;
  work.why_incomparable = why_rates_do_not_apply(record, work);
  read_fastest_ports(record, work);
  add_handicaps(record, work);
  return work;
}

}  // namespace assay
