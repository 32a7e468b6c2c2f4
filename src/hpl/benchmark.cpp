#include "hpl/benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hpl/solver.hpp"

namespace assay::hpl {
namespace {

class HplRun final : public Run {
 public:
  HplRun(const Plan& plan, std::int64_t n, const Placement& placement, const dense::Grid& grid)
      : device_(*placement.device),
        grid_(grid),
        layout_(grid.layout(n, plan.nb)),
        transport_(make_transport(placement.transport, grid.all, device_)),
        kernels_(dense::make_kernels<double>(device_, device_.stream())),
        generator_(device_, layout_),
        solver_(plan.settings.uses_library
                    ? make_library_solver(device_, static_cast<int>(n), placement.threads)
                    : make_tuned_solver(device_, *transport_, grid, layout_)) {
    kernels_->generate(generator_.entries(), solver_->system());
    device_.stream().synchronize();
  }

  void connect() override { transport_->connect(); }
  void factor(const std::function<void(std::int64_t)>& progress) override {
    solver_->factor(progress);
  }
  void solve() override { x_ = solver_->solve(); }

  /// At the matrix's middle.
  void plant(Fault fault) override {
    const std::int64_t middle = layout_.n / 2;
    if (!layout_.columns.owns(middle)) return;
    const int j = layout_.columns.local(middle);
    const dense::Matrix<double> column = solver_->system().column_range(j, j + 1);
    const int i = layout_.rows.local(middle);
    if (fault == Fault::singular) {
      kernels_->fill(column, 0);
    } else if (fault == Fault::nan && layout_.rows.owns(middle)) {
      kernels_->fill(column.row_range(i, i + 1), std::numeric_limits<double>::quiet_NaN());
    } else if (layout_.rows.owns(middle)) {
      flip_bits(device_, reinterpret_cast<std::byte*>(column.at(i, 0)) + 6, 1);  // Bit 48.
    }
    device_.stream().synchronize();
  }

  void check(Measurement& m) override {
    m.profile = solver_->take_profile();
    m.residual = measure_residual(device_, *kernels_, grid_, layout_, generator_.entries(), x_);
    m.bad_pivots = std::llround(grid_.all.sum(count_bad_pivots()));
    m.libraries = kernels_->libraries();
    m.libraries.merge(solver_->libraries());
  }

 private:
  double count_bad_pivots() const {
    const dense::Matrix<double> u = solver_->system();
    const Buffer<double> diagonal(device_, u.rows);
    int count = 0;
    for (std::int64_t k = 0; k < layout_.steps(); ++k) {
      const std::int64_t start = layout_.start(k);
      if (!layout_.rows.owns(start) || !layout_.columns.owns(start)) continue;
      double* const first = u.at(layout_.rows.local(start), layout_.columns.local(start));
      const int width = layout_.width(k);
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
  dense::Layout layout_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<dense::Kernels<double>> kernels_;
  dense::Generator generator_;
  std::unique_ptr<Solver> solver_;
  const double* x_ = nullptr;
};

}  // namespace

std::unique_ptr<Run> make_run(const Plan& plan, std::int64_t n, const Placement& placement,
                              const dense::Grid& grid) {
  return std::make_unique<HplRun>(plan, n, placement, grid);
}

dense::GemmRate measure_ceiling(const Plan& plan, const Placement& placement,
                                const dense::Grid& grid, double total_s) {
  const auto n = static_cast<double>(plan.n);
  Device& device = *placement.device;
  return dense::measure_dgemm(
      device, grid.all, dense::gemm_shape(device, placement.threads, n * n / grid.all.size(), 2048),
      std::min(1.0, total_s / 10));
}

}  // namespace assay::hpl
