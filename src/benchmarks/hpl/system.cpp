#include "benchmarks/hpl/system.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "benchmarks/hpl/solver.hpp"

namespace assay::hpl {
namespace {

class NetlibSystem final : public LinearSystem {
 public:
  NetlibSystem(const Plan& plan, std::int64_t n, const Placement& placement,
               const dense::Grid& grid)
      : device_(*placement.device),
        grid_(grid),
        distribution_(grid.distribution(n, plan.nb)),
        transport_(placement.network->open(grid.all)),
        kernels_(dense::make_kernels<double>(device_, device_.stream())),
        generator_(device_, distribution_),
        solver_(plan.settings.uses_library
                    ? make_library_solver(device_, static_cast<int>(n), placement.threads)
                    : make_tuned_solver(device_, *transport_, grid, distribution_,
                                        n == plan.n ? plan.slabs : dense::SlabLayout{},
                                        plan.settings.emulation,
                                        placement.gpu_memory.sharing_ranks > 1)) {
    for (const auto& [first_column, values] : solver_->system()) {
      dense::Entries entries = generator_.entries();
      entries.columns += first_column;
      kernels_->generate(entries, values);
    }
    device_.stream().synchronize();
  }

  void connect() override { transport_->connect(); }
  void factor(const std::function<void(double)>& progress) override { solver_->factor(progress); }
  void solve() override { x_ = solver_->solve(); }

  /// The fault goes into entry (n/2, n/2), or for Fault::singular into all of column n/2.
  void inject(Fault fault) override {
    const std::int64_t middle = distribution_.n / 2;
    if (!distribution_.columns.owns(middle)) return;
    const dense::Matrix<double> column = own_columns(middle, 1);
    const int i = distribution_.rows.local(middle);
    if (fault == Fault::singular) {
      kernels_->fill(column, 0);
    } else if (fault == Fault::nan && distribution_.rows.owns(middle)) {
      kernels_->fill(column.row_range(i, i + 1), std::numeric_limits<double>::quiet_NaN());
    } else if (distribution_.rows.owns(middle)) {
      // Flips bit 48.
      flip_bits(device_, reinterpret_cast<std::byte*>(column.at(i, 0)) + 6, 1);
    }
    device_.stream().synchronize();
  }

  void check(Measurement& m) override {
    m.profile = solver_->take_profile();
    m.residual =
        measure_residual(device_, *kernels_, grid_, distribution_, generator_.entries(), x_);
    m.bad_pivots = std::llround(grid_.all.sum(count_bad_pivots()));
    m.emulated_flops = grid_.all.sum(solver_->emulated_flops());
    m.libraries = kernels_->libraries();
    m.libraries.merge(solver_->libraries());
  }

 private:
  /// `count` columns from global column `first`. They must lie in one block that this rank owns.
  dense::Matrix<double> own_columns(std::int64_t first, int count) const {
    const int begin = distribution_.columns.local(first);
    for (const dense::Slab<double>& slab : solver_->system()) {
      const dense::Matrix<double> columns = slab.within(begin, begin + count).values;
      if (columns.columns > 0) return columns;
    }
    return {};
  }

  double count_bad_pivots() const {
    const Buffer<double> diagonal(device_, distribution_.local_rows());
    int count = 0;
    for (std::int64_t k = 0; k < distribution_.steps(); ++k) {
      const std::int64_t start = distribution_.start(k);
      if (!distribution_.rows.owns(start) || !distribution_.columns.owns(start)) continue;
      const int width = distribution_.width(k);
      const dense::Matrix<double> u = own_columns(start, width);
      double* const first = u.at(distribution_.rows.local(start), 0);
      kernels_->copy({first, width, 1, u.stride + 1}, {diagonal.data() + count, width, 1, 1});
      count += width;
    }
    const std::vector<double> pivots = download(device_, diagonal.data(), count);
    return static_cast<double>(std::count_if(pivots.begin(), pivots.end(), [](double value) {
      return value == 0 || !std::isfinite(value);
    }));
  }

  Device& device_;
  const dense::Grid& grid_;
  dense::Distribution distribution_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<dense::MatrixKernels<double>> kernels_;
  dense::Generator generator_;
  std::unique_ptr<Solver> solver_;
  const double* x_ = nullptr;
};

}  // namespace

std::unique_ptr<LinearSystem> make_system(const Plan& plan, std::int64_t n,
                                          const Placement& placement, const dense::Grid& grid) {
  return std::make_unique<NetlibSystem>(plan, n, placement, grid);
}

dense::GemmRate measure_gemm_peak(const Plan& plan, const Placement& placement,
                                  const dense::Grid& grid, double total_s) {
  const double values =
      std::min(static_cast<double>(plan.n * plan.n) / grid.all.size(), plan.device_bytes / 8);
  // An emulated GEMM gains from a longer inner dimension than a native one does.
  const bool has_wide_blocks = plan.settings.emulation && plan.nb >= 4096;
  Device& device = *placement.device;
  return dense::measure_dgemm(device, grid.all,
                              dense::gemm_shape(placement.on_gpu(), placement.threads, values,
                                                has_wide_blocks ? 4096 : 2048),
                              std::min(1.0, total_s / 10), plan.settings.emulation,
                              plan.settings.uses_library);
}

}  // namespace assay::hpl
