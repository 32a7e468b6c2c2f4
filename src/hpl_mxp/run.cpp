#include "hpl_mxp/run.hpp"

#include <limits>

#include "device/module.hpp"
#include "hpl_mxp/cpu/lapack_solver.hpp"
#include "hpl_mxp/factors.hpp"

namespace assay::hpl_mxp {
namespace {

/// What both solvers need.
struct System {
  System(const Plan& plan, std::int64_t n, Device& on, const dense::Grid& ranks)
      : device(on),
        grid(ranks),
        layout(grid.layout(n, plan.nb)),
        kernels(dense::make_kernels<double>(device, device.stream())),
        generator(device, layout, make_variant(plan.matrix, device, *kernels, layout)) {}

  /// At the middle. Refinement would mend a flipped bit.
  template <class T>
  void plant_nan(const dense::Matrix<T>& a) const {
    const std::int64_t middle = layout.n / 2;
    if (!layout.rows.owns(middle) || !layout.columns.owns(middle)) return;
    upload(device, {std::numeric_limits<T>::quiet_NaN()},
           a.at(layout.rows.local(middle), layout.columns.local(middle)));
  }

  void check(const double* x, hpl::Measurement& m) const {
    m.residual = measure_residual(device, *kernels, grid, layout, generator.entries(), x);
    m.libraries = kernels->libraries();
  }

  Device& device;
  const dense::Grid& grid;
  dense::Layout layout;
  std::unique_ptr<dense::Kernels<double>> kernels;
  dense::Generator generator;
};

class TunedRun final : public hpl::Run {
 public:
  TunedRun(const Plan& plan, std::int64_t n, Device& device, TransportKind transport,
           const dense::Grid& grid, Account& account)
      : iteration_limit_(plan.iteration_limit),
        account_(account),
        system_(plan, n, device, grid),
        transport_(make_transport(transport, grid.all, device)),
        factors_(device, *transport_, grid, system_.layout, plan.precision),
        gmres_(device, *transport_, *system_.kernels, grid, system_.layout,
               system_.generator.entries()) {}

  void connect() override { transport_->connect(); }
  /// With no FP64 matrix to convert, the conversion's time includes generating it.
  void factor(const std::function<void(std::int64_t)>& progress) override {
    const Stopwatch clock;
    factors_.load(system_.generator.entries());
    account_.convert_s = clock.elapsed_s();
    factors_.factor(progress);
    account_.factor_s = clock.elapsed_s() - account_.convert_s;
  }
  void solve() override {
    const Stopwatch clock;
    account_.refinement =
        gmres_.solve([&](const double* v, double* z) { factors_.solve(v, z); }, iteration_limit_);
    account_.refine_s = clock.elapsed_s();
  }
  void plant(hpl::Fault /*fault*/) override { system_.plant_nan(factors_.matrix()); }
  void check(hpl::Measurement& m) override {
    system_.check(gmres_.solution(), m);
    m.profile = factors_.take_profile();
    m.profile->solve += gmres_.transfers();
  }

 private:
  int iteration_limit_;
  Account& account_;
  System system_;
  std::unique_ptr<Transport> transport_;
  Factors factors_;
  Gmres gmres_;
};

std::unique_ptr<LibrarySolver> make_library_solver(const Plan& plan, int n,
                                                   const Placement& placement) {
  if (!placement.on_gpu) return make_lapack_solver(n, placement.threads);
  return std::unique_ptr<LibrarySolver>(module_function<decltype(assay_hpl_mxp_cusolver)>(
      Module::cuda_solver, "assay_hpl_mxp_cusolver")(&*placement.device, n, plan.precision,
                                                     plan.iteration_limit));
}

class LibraryRun final : public hpl::Run {
 public:
  LibraryRun(const Plan& plan, int n, const Placement& placement, const dense::Grid& grid,
             Account& account)
      : account_(account),
        system_(plan, n, *placement.device, grid),
        a_(system_.device, n, n + 1, dense::Order::column_major),
        x_(system_.device, std::vector<double>(n)),
        solver_(make_library_solver(plan, n, placement)) {
    system_.kernels->generate(system_.generator.entries(), a_.view());
    upload(system_.device, dense::right_side(system_.layout), a_.view().at(0, n));
  }

  /// A library does all in one call.
  void factor(const std::function<void(std::int64_t)>& /*progress*/) override {}
  void solve() override {
    const int iterations = solver_->solve(a_.view(), x_.data());
    account_.refinement = {iterations, iterations >= 0};
  }
  void plant(hpl::Fault /*fault*/) override { system_.plant_nan(a_.view()); }
  void check(hpl::Measurement& m) override {
    system_.check(x_.data(), m);
    m.libraries.merge(solver_->libraries());
  }

 private:
  Account& account_;
  System system_;
  dense::OwnedMatrix<double> a_;
  Buffer<double> x_;
  std::unique_ptr<LibrarySolver> solver_;
};

}  // namespace

std::unique_ptr<hpl::Run> make_run(const Plan& plan, std::int64_t n, const Placement& placement,
                                   const dense::Grid& grid, Account& account) {
  if (plan.settings.uses_library) {
    return std::make_unique<LibraryRun>(plan, static_cast<int>(n), placement, grid, account);
  }
  return std::make_unique<TunedRun>(plan, n, *placement.device, placement.transport, grid, account);
}

}  // namespace assay::hpl_mxp
