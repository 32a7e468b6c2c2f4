#include "hpl/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "dense/lu.hpp"

namespace assay::hpl {
namespace {

/// A wider block makes the update faster, and puts more of the work in the slower panels.
std::int64_t suitable_nb(std::int64_t n, const Placement& placement, int ranks) {
  const double matrix_bytes = 8 * std::pow(n, 2);
  // The widest needs room for its panels, and would spread less evenly over a grid.
  if (placement.on_gpu && ranks == 1 && n >= 60000 &&
      matrix_bytes < 0.88 * placement.gpu_memory.total_bytes) {
    return 2048;
  }
  if (placement.on_gpu) return n >= 24000 ? 1024 : n >= 6000 ? 512 : 128;
  return n >= 12000 ? 384 : n >= 3000 ? 192 : 96;
}

/// With room for the library's work space.
dense::LuBytes library_bytes(std::int64_t n, std::int64_t /*nb*/, dense::GridShape /*grid*/) {
  return {8.0 * static_cast<double>(dense::padded(n)) * static_cast<double>(n + 1024), 0};
}

/// What follows from a size, with all else decided.
class Sizer {
 public:
  Sizer(const Request& request, const Sizing& sizing, const Placement& placement,
        dense::GridShape grid)
      : request_(request), sizing_(sizing), placement_(placement), grid_(grid) {}

  std::int64_t nb_for(std::int64_t n) const { return request_.nb.value_or(sizing_.suitable_nb(n)); }

  dense::LuBytes arrays(std::int64_t n) const { return sizing_.arrays(n, nb_for(n), grid_); }

  /// With the vectors, and what the BLAS allocates for itself.
  Need need(std::int64_t n) const {
    const dense::LuBytes bytes = arrays(n);
    const double vectors =
        8.0 * sizing_.vectors * static_cast<double>(n) * (1.0 / grid_[0] + 1.0 / grid_[1]);
    if (placement_.on_gpu) return {bytes.staging + vectors, bytes.device + vectors + 500e6};
    return {bytes.device + vectors + 32e6 + 32e6 * placement_.threads, 0};
  }

  /// The memory that is too small for this size, or null. "Free" is only an estimate.
  const MemoryShare* shortage(std::int64_t n) const {
    const Need bytes = need(n);
    const MemoryShare& gpu = placement_.gpu_memory;
    if (gpu.total_bytes > 0 && bytes.gpu_bytes > 0.995 * gpu.free_bytes) return &gpu;
    const MemoryShare& host = placement_.host_memory;
    return bytes.host_bytes > 0.98 * host.free_bytes ? &host : nullptr;
  }

  /// The largest size that passes, cut to whole blocks if it has any; or 0.
  std::int64_t largest(const std::function<bool(std::int64_t)>& passes) const {
    std::int64_t low = 0;
    for (std::int64_t high = sizing_.most_n; low < high;) {
      const std::int64_t middle = (low + high + 1) / 2;
      if (passes(middle)) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low < nb_for(low) ? low : low - low % nb_for(low);
  }

  std::int64_t largest_fitting() const {
    return largest([&](std::int64_t n) { return shortage(n) == nullptr; });
  }

 private:
  const Request& request_;
  const Sizing& sizing_;
  const Placement& placement_;
  dense::GridShape grid_;
};

dense::GridShape choose_grid(const Request& request, int ranks, bool dry_run,
                             std::vector<std::string>& warnings) {
  const dense::GridShape squarest = dense::squarest_grid(ranks);
  const dense::GridShape grid = request.grid.value_or(squarest);
  const std::int64_t used = std::int64_t{grid[0]} * grid[1];
  if (request.settings.uses_library && used > 1) {
    throw InputError("--kernels library runs on one rank: start one, or give --grid 1x1");
  }
  if (used > ranks) {
    const std::string fault =
        fmt::format("a {}x{} grid needs {} ranks, but the job has {}; --grid {}x{} would do",
                    grid[0], grid[1], used, ranks, squarest[0], squarest[1]);
    if (!dry_run || used > 1'000'000'000) throw InputError(fault);
    warnings.push_back("this plan cannot run here: " + fault);
  } else if (used < ranks) {
    warnings.push_back(fmt::format("the {}x{} grid leaves {} idle", grid[0], grid[1],
                                   counted(ranks - used, "rank")));
  }
  return grid;
}

std::int64_t choose_n(const Request& request, const Placement& placement, const Sizer& sizer,
                      std::vector<std::string>& warnings) {
  if (request.n) return *request.n;
  // A CPU is near its best rate long before its memory is full, and a run that fills it takes long.
  const MemoryAmount amount =
      request.memory.value_or(MemoryAmount(placement.on_gpu ? "90%" : "25%"));
  const MemoryShare& memory = placement.main_memory();
  if (memory.total_bytes == 0 && amount.is_share()) {
    throw EnvironmentError("there is no GPU to size the matrix to: give --n, or --memory in GB");
  }
  const double bytes = amount.bytes(memory.total_bytes * memory.sharers) / memory.sharers;
  const std::int64_t n =
      sizer.largest([&](std::int64_t size) { return sizer.arrays(size).device <= bytes; });
  if (n == 0) throw InputError("--memory gives too little for a matrix of order 1");
  if (!amount.is_share() || sizer.shortage(n) == nullptr) return n;
  const std::int64_t fitting = sizer.largest_fitting();
  if (fitting == 0) return n;
  warnings.push_back(fmt::format("N is {} instead of {}, to fit the free memory", fitting, n));
  return fitting;
}

}  // namespace

Plan make_plan(const Request& request, const Sizing& sizing, const Placement& placement, int ranks,
               bool dry_run) {
  Plan plan;
  plan.settings = request.settings;
  plan.grid = choose_grid(request, ranks, dry_run, plan.warnings);
  const Sizer sizer(request, sizing, placement, plan.grid);
  plan.n = choose_n(request, placement, sizer, plan.warnings);
  plan.nb = sizer.nb_for(plan.n);
  plan.need = sizer.need(plan.n);

  if (const MemoryShare* memory = sizer.shortage(plan.n)) {
    const bool is_gpu = memory == &placement.gpu_memory;
    const std::int64_t fitting = sizer.largest_fitting();
    const std::string fault =
        fmt::format("N = {} needs {} of {} memory on each rank, but {} leaves {}; {}", plan.n,
                    format_bytes(is_gpu ? plan.need.gpu_bytes : plan.need.host_bytes),
                    is_gpu ? "GPU" : "host", memory->limit, format_bytes(memory->free_bytes),
                    fitting > 0 ? fmt::format("--n {} fits", fitting) : "no size fits");
    report_shortage(fault, dry_run, plan.warnings);
  }
  return plan;
}

Plan make_plan(const Request& request, const Placement& placement, int ranks, bool dry_run) {
  const Sizing sizing{[&](std::int64_t n) { return suitable_nb(n, placement, ranks); },
                      request.settings.uses_library ? library_bytes : dense::Lu<double>::bytes};
  return make_plan(request, sizing, placement, ranks, dry_run);
}

}  // namespace assay::hpl
