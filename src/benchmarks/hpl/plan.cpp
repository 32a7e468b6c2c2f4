#include "benchmarks/hpl/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "benchmarks/hpl/solver.hpp"

namespace assay::hpl {
namespace {

constexpr UsableShares usable = {.host = 0.98, .gpu = 0.995};
/// The GPU memory that the BLAS allocates for itself.
constexpr double blas_bytes = 500e6;

/// The default NB. A wider block makes the trailing update faster, but moves work into the slower
/// panel factorisation. On an H100, 1024 is 2% slower than 512 at N = 16384, and 3% faster at
/// 20480. 2048 is 2% slower than 1024 at 32768, and 1.5% faster at 49152. At 92160, 2048 and 4096
/// are within 1% of 3072.
std::int64_t default_nb(std::int64_t n, const Placement& placement, dense::GridShape grid,
                        bool is_out_of_core) {
  const int ranks = grid[0] * grid[1];
  if (!placement.on_gpu()) {
    // A CPU's GEMM is at full speed from 192 on. Wider blocks need less memory bandwidth, and
    // narrower ones shorten the critical path of a small matrix on many cores.
    const bool is_large = static_cast<double>(n) >= 20000 * std::cbrt(ranks);
    return is_large ? 384 : n >= 16000 ? 256 : n >= 6000 ? 192 : 96;
  }
  // The widest blocks need a large local matrix, and free memory for their panels.
  const auto fits = [&](int nb) {
    return dense::Lu<double>::bytes(n, nb, grid).device < 0.935 * placement.gpu_memory.total_bytes;
  };
  if (ranks == 1 && n >= 92160 && !is_out_of_core && fits(3072)) return 3072;
  const double min_n = ranks == 1 ? 49152 : 60000 * std::sqrt(ranks);
  if (static_cast<double>(n) >= min_n && (is_out_of_core || fits(2048))) return 2048;
  return n >= (ranks == 1 ? 18000 : 24000) ? 1024 : n >= 3000 ? 512 : 128;
}

/// The memory of the cuSOLVER or LAPACK solver, including its workspace.
dense::LuBytes library_bytes(std::int64_t n) {
  return {8.0 * static_cast<double>(dense::padded(n)) * static_cast<double>(n + 1024), 0};
}

std::int64_t nb_for(std::int64_t n, const Request& request, const Sizing& sizing) {
  return request.nb.value_or(sizing.default_nb(n));
}

double vector_bytes(int vectors, std::int64_t n, dense::GridShape grid) {
  return 8.0 * vectors * static_cast<double>(n) * (1.0 / grid[0] + 1.0 / grid[1]);
}

Sizes<std::int64_t> matrix_sizes(const Request& request, const Sizing& sizing,
                                 const Placement& placement, dense::GridShape grid) {
  const auto arrays = [&, grid](std::int64_t n) {
    return sizing.arrays(n, nb_for(n, request, sizing), grid);
  };
  // A rank needs the solver's arrays, the vectors, and the BLAS's own allocations.
  const auto need = [&, arrays, grid](std::int64_t n) -> MemoryNeed {
    const dense::LuBytes bytes = arrays(n);
    const double vectors = vector_bytes(sizing.vectors, n, grid);
    if (placement.on_gpu()) {
      return {bytes.staging + bytes.slabs + vectors, bytes.device + vectors + blas_bytes};
    }
    return {bytes.device + bytes.slabs + bytes.packed + vectors + 32e6 + 32e6 * placement.threads,
            0};
  };
  // The largest N that passes the test, rounded down to a multiple of NB unless it is below NB.
  const auto largest = [&](const Sizes<std::int64_t>::Test& passes) {
    std::optional<std::int64_t> n = largest_count(sizing.max_n, passes);
    if (n && *n >= nb_for(*n, request, sizing)) *n -= *n % nb_for(*n, request, sizing);
    return n;
  };
  return {
      .need = need,
      .filling =
          [=](double bytes) {
            return largest(
                [&](std::int64_t n) { return arrays(n).device + arrays(n).slabs <= bytes; });
          },
      .largest = largest,
      .text = [](std::int64_t n) { return std::to_string(n); },
      .flags = [](std::int64_t n) { return fmt::format("--n {}", n); },
      .usable = usable,
      .words = {"the matrix to: give --n, or --memory in GB", "too little for a matrix of order 1",
                "N is {size}", "N = {size} needs {bytes} of {memory} memory on each rank"}};
}

dense::GridShape choose_grid(const Request& request, dense::GridShape usual, int ranks,
                             bool dry_run, std::vector<std::string>& warnings) {
  const dense::GridShape grid = request.grid.value_or(usual);
  const std::int64_t used = std::int64_t{grid[0]} * grid[1];
  if (request.settings.uses_library && used > 1) {
    throw InputError("--kernels library runs on one rank: start one, or give --grid 1x1");
  }
  if (used > ranks) {
    const std::string error =
        fmt::format("a {}x{} grid needs {} ranks, but the job has {}; --grid {}x{} would do",
                    grid[0], grid[1], used, ranks, usual[0], usual[1]);
    if (!dry_run || used > 1'000'000'000) throw InputError(error);
    warnings.push_back("this plan cannot run here: " + error);
  } else if (used < ranks) {
    warnings.push_back(fmt::format("the {}x{} grid leaves {} idle", grid[0], grid[1],
                                   counted(ranks - used, "rank")));
  }
  return grid;
}

/// The N that fills --memory. Out of core on a GPU, a percentage refers to GPU and host memory
/// together.
std::int64_t fill_memory(const Request& request, const Sizes<std::int64_t>& sizes,
                         const MemoryFit& fit, const Placement& placement) {
  if (!request.settings.is_out_of_core || !placement.on_gpu()) {
    const MemoryAmount usual(fmt::format("{:g}%", 100 * default_memory_share(placement.on_gpu())));
    return fit.filling(sizes, request.memory.value_or(usual));
  }
  return fit.filling(sizes, request.memory.value_or(MemoryAmount("60%")),
                     placement.host_memory.total_bytes);
}

/// How HPL's tuned solver divides a rank's data between device and host memory.
struct Layout {
  Layout(const Request& request, const Placement& on, dense::GridShape shape)
      : settings(request.settings), placement(on), grid(shape), has_given_n(request.n.has_value()) {
    if (!request.device_memory) return;
    const MemoryShare& memory = placement.main_memory();
    if (request.device_memory->is_share() && memory.total_bytes == 0) {
      throw EnvironmentError("a percentage of GPU memory needs a GPU: give --device-memory in GB");
    }
    asked_bytes = request.device_memory->bytes(memory.total_bytes * memory.sharing_ranks) /
                  memory.sharing_ranks;
  }

  double device_bytes(std::int64_t n) const {
    if (!settings.is_out_of_core) return unlimited;
    const MemoryShare& gpu = placement.gpu_memory;
    const double free_bytes =
        usable.gpu * gpu.free_bytes - blas_bytes - vector_bytes(Sizing{}.vectors, n, grid);
    return std::min(asked_bytes.value_or(unlimited), gpu.total_bytes > 0 ? free_bytes : unlimited);
  }

  /// The Ozaki scheme reads and writes 44 bytes for each entry of the trailing matrix in each step,
  /// so it needs wider blocks than native FP64 does.
  std::int64_t usual_nb(std::int64_t n) const {
    const std::int64_t native = default_nb(n, placement, grid, settings.is_out_of_core);
    if (!settings.emulation || !settings.emulation->uses_moduli()) return native;
    const double local_n = static_cast<double>(n) / std::sqrt(grid[0] * grid[1]);
    for (const auto& [nb, min_n] : {std::pair{4096, 49152}, {2048, 16384}}) {
      const double bytes = dense::Lu<double>::bytes(n, nb, grid).device + work_bytes(n, nb);
      const double gpu_bytes = placement.gpu_memory.total_bytes;
      // If N is free, a smaller matrix with wide blocks is faster than a larger one without.
      const bool fits =
          !has_given_n || settings.is_out_of_core || gpu_bytes == 0 || bytes < 0.97 * gpu_bytes;
      if (local_n >= min_n && fits) return nb;
    }
    return std::min<std::int64_t>(native, 1024);
  }

  /// The default NB, narrowed if a small device could not otherwise hold two panels and a slab.
  std::int64_t nb(std::int64_t n) const {
    const std::int64_t usual = usual_nb(n);
    const double most =
        device_bytes(n) / (8.0 * static_cast<double>(n) / grid[0]) / (settings.emulation ? 16 : 12);
    if (most >= static_cast<double>(usual)) return usual;
    return std::bit_floor(static_cast<unsigned>(std::max(most, 1.0)));
  }

  dense::SlabLayout slabs(std::int64_t n, std::int64_t nb) const {
    return dense::Lu<double>::slabs_within(n, nb, grid, device_bytes(n) - work_bytes(n, nb));
  }
  dense::LuBytes arrays(std::int64_t n, std::int64_t nb) const {
    if (settings.uses_library) return library_bytes(n);
    dense::LuBytes bytes = dense::Lu<double>::bytes(n, nb, grid, slabs(n, nb));
    bytes.device += work_bytes(n, nb);
    return bytes;
  }
  double work_bytes(std::int64_t n, std::int64_t nb) const {
    if (!settings.emulation) return 0;
    return settings.emulation->lu_bytes(update_size({n, {nb, grid[0], 0}, {nb, grid[1], 0}}));
  }

  LuSettings settings;
  const Placement& placement;
  dense::GridShape grid;
  bool has_given_n;
  std::optional<double> asked_bytes;
};

void check_modes(const LuSettings& settings, const Placement& placement) {
  if (settings.uses_library && (settings.is_out_of_core || settings.emulation)) {
    throw InputError("--kernels library runs only in core and in native FP64");
  }
  if (settings.emulation && !placement.on_gpu()) {
    throw InputError("--emulate-fp64 needs an NVIDIA GPU, for its INT8 tensor cores");
  }
}

}  // namespace

Plan make_plan(const Request& request, const Sizing& sizing, const Placement& placement, int ranks,
               bool dry_run) {
  Plan plan;
  plan.settings = request.settings;
  plan.grid = choose_grid(request, sizing.default_grid(ranks), ranks, dry_run, plan.warnings);
  const Sizes<std::int64_t> sizes = matrix_sizes(request, sizing, placement, plan.grid);
  const MemoryFit fit(placement, dry_run, plan.warnings);
  plan.n = request.n ? fit.exactly(sizes, *request.n) : fill_memory(request, sizes, fit, placement);
  plan.nb = nb_for(plan.n, request, sizing);
  plan.need = sizes.need(plan.n);
  plan.warms_up_at_full_size = ranks == 1 && plan.n <= sizing.max_full_warm_up_n &&
                               std::ranges::any_of(placement.gpus, &GpuInfo::has_fast_fp64);
  return plan;
}

Plan make_plan(const Request& request, const Placement& placement, int ranks, bool dry_run) {
  check_modes(request.settings, placement);
  const auto default_grid = placement.on_gpu() ? dense::squarest_grid : dense::cpu_grid;
  const Layout layout(request, placement, request.grid.value_or(default_grid(ranks)));
  const Sizing sizing{.default_nb = [&](std::int64_t n) { return layout.nb(n); },
                      .arrays = [&](std::int64_t n, std::int64_t nb,
                                    dense::GridShape) { return layout.arrays(n, nb); },
                      .default_grid = default_grid};
  Plan plan = make_plan(request, sizing, placement, ranks, dry_run);
  const std::optional<dense::Emulation>& emulation = request.settings.emulation;
  if (emulation && emulation->uses_moduli() &&
      std::min(plan.n, plan.nb) > dense::ozaki::max_inner) {
    throw InputError(
        fmt::format("--emulate-fp64 needs an NB of at most {}", dense::ozaki::max_inner));
  }
  plan.slabs = layout.slabs(plan.n, plan.nb);
  plan.device_bytes = layout.device_bytes(plan.n);
  plan.asked_device_bytes = layout.asked_bytes;
  const dense::LuBytes bytes = layout.arrays(plan.n, plan.nb);
  plan.slab_bytes = bytes.slabs;
  if (bytes.device > layout.asked_bytes.value_or(unlimited)) {
    throw InputError(fmt::format(
        "--device-memory gives each rank {}, but N = {} with NB = {} needs at least {} there",
        format_bytes(plan.device_bytes), plan.n, plan.nb, format_bytes(bytes.device)));
  }
  if (request.settings.is_out_of_core && !plan.slabs.are_used()) {
    plan.warnings.push_back(
        placement.on_gpu() && plan.device_bytes == unlimited
            ? "there is no GPU to fit the matrix to, so this plan has all of it in core: give "
              "--device-memory in GB"
            : fmt::format("N = {} fits the device, so none of it is out of core", plan.n));
  }
  return plan;
}

}  // namespace assay::hpl
