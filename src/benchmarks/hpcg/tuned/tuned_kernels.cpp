#include "benchmarks/hpcg/tuned/tuned_kernels.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "benchmarks/hpcg/halo.hpp"
#include "benchmarks/hpcg/hump.hpp"
#include "benchmarks/hpcg/tuned/sliced_matrix.hpp"

namespace assay::hpcg {
namespace {

/// One multigrid level's matrix and its kernels, with their halo exchanges.
class Level {
 public:
  Level(const Context& context, const ProblemLevel& source, const Storage& storage,
        const Level* coarser)
      : ops_(context.operations.sliced()),
        matrix_(context, source, storage, coarser != nullptr ? &coarser->matrix_ : nullptr),
        halo_(context, source.subdomain(), matrix_.rows_to_send(), length()),
        saved_r_(make_vector(context, matrix_.view().boundary.count)) {}

  const SlicedMatrix& matrix() const { return matrix_; }
  int length() const { return matrix_.layout().rows; }
  int capacity() const { return length() + matrix_.subdomain().halo_size(); }
  bool has_halo() const { return !halo_.is_empty(); }

  void sweep(Sweep sweep, const Operands& v) {
    ops_.sweep(matrix_.layout(), matrix_.view(), sweep, v, {});
  }

  /// An SpMV. The work on the rank's own columns overlaps the halo exchange.
  void spmv(SpmvKind spmv, const Operands& v) {
    halo_.begin(v.x);
    ops_.spmv(matrix_.layout(), matrix_.view(), spmv, v);
    halo_.end();
    if (has_halo()) ops_.add_boundary(matrix_.view(), spmv, v);
  }

  void prolong(const double* coarse_x, bool add, double* x) {
    ops_.prolong(matrix_.layout(), matrix_.view(), coarse_x, add, x);
  }

  void send_halo(double* x) { halo_.begin(x); }
  /// A forward sweep whose start overlaps the halo exchange that send_halo(v.x) began. It leaves r
  /// - H x in r, until restore() is called.
  void sweep_with_halo(Sweep sweep, double* r, Operands v) {
    v.r = r;
    ops_.sweep(matrix_.layout(), matrix_.view(), sweep, v, [&](int swept_rows) {
      halo_.end();
      ops_.apply_halo_correction(matrix_.view(), {r, v.x, v.t, saved_r_.data(), swept_rows});
    });
  }
  void restore(double* r) {
    ops_.restore_boundary(matrix_.view(), {.r = r, .saved = saved_r_.data()});
  }

 private:
  SlicedOps& ops_;
  SlicedMatrix matrix_;
  Halo halo_;
  Buffer<double> saved_r_;
};

/// What the tuned smoothers share: the levels, CG's operations, and two scratch vectors on each
/// level.
class TunedKernels : public KernelSet {
 public:
  TunedKernels(const Context& context, const Problem& problem, const Storages& storages)
      : context_(context) {
    for (int l = levels - 1; l >= 0; --l) {
      levels_.emplace_front(context, problem[l], storages[l],
                            levels_.empty() ? nullptr : &levels_.front());
      for (auto& scratch : scratch_[l]) scratch = make_vector(context, levels_.front().capacity());
    }
  }

  const Subdomain& subdomain(int l) const override { return levels_[l].matrix().subdomain(); }
  int length(int l) const override { return levels_[l].length(); }
  void import_vector(int l, const double* natural, double* x) override {
    backend().zero(length(l), x);
    backend().scatter_add(subdomain(l).rows(), levels_[l].matrix().view().position, natural, x);
  }
  void export_vector(int l, const double* x, double* natural) override {
    backend().gather(subdomain(l).rows(), levels_[l].matrix().view().position, x, natural);
  }
  void set_diagonal(const double* natural) override {
    backend().sliced().set_diagonal(levels_[0].matrix().view(), subdomain(0).rows(), natural);
  }

  CgOps& cg() override { return backend().cg(); }
  void multiply(int l, double* x, double* y, double* dot) override {
    levels_[l].spmv(SpmvKind::multiply, {.x = x, .y = y, .dot = dot});
  }

  bool suits_capture() const override { return true; }

  StepBytes step_bytes() const override {
    const double vector = 8.0 * length(0);
    StepBytes bytes{.dot = 2 * vector,
                    .multiply = levels_[0].matrix().entry_bytes(SpmvKind::multiply) + 3 * vector};
    for (int l = 0; l < levels; ++l) {
      bytes.cycle[l] = cycle_bytes(levels_[l], 8.0 * length(l), l == levels - 1);
    }
    return bytes;
  }

  std::vector<std::string> optimizations() const override {
    std::vector<std::string> names = {"sliced_ell", "multicolour_ordering",
                                      "colours_and_widths_from_geometry", "fused_dot_products"};
    if (levels_[0].has_halo()) names.emplace_back("halo_overlap");
    for (const auto& more : {shortcuts(), context_.operations.sliced().optimizations()}) {
      names.insert(names.end(), more.begin(), more.end());
    }
    return names;
  }

 protected:
  Operations& backend() const { return context_.operations; }
  Level& level(int l) { return levels_[l]; }
  double* scratch(int l, int which) const { return scratch_[l][which].data(); }

  /// The names of the optimisations in use that `--shortcuts none` turns off.
  virtual std::vector<std::string> shortcuts() const = 0;
  /// One level's entry of StepBytes::cycle, where a vector of that level has `v` bytes.
  virtual double cycle_bytes(const Level& level, double v, bool coarsest) const = 0;

 private:
  Context context_;
  std::deque<Level> levels_;
  std::array<std::array<Buffer<double>, 2>, levels> scratch_;
};

/// The bytes that a restriction or a prolongation moves: two values and an index for each coarse
/// point. A fine vector has `v` bytes.
constexpr double transfer_bytes(double v) { return 2.5 * v / 8; }

/// SymGS that skips multiplications by a known zero, and reuses a half-sweep's partial sums in the
/// next half-sweep and in the residual. A level's four half-sweeps and its residual then read the
/// matrix 2.6 times instead of 5, or 2.2 times if U x is also kept across the coarse correction.
class FastSymgs final : public TunedKernels {
 public:
  FastSymgs(const Context& context, const Problem& problem, const Storages& storages, bool keeps_u)
      : TunedKernels(context, problem, storages), keeps_u_(keeps_u) {}

  void smooth_and_restrict(int l, double* r, double* x, double* coarse_r) override {
    smooth_from_zero(l, r, x);
    level(l).spmv(SpmvKind::swept_residual, {.r = r, .x = x, .u = u(l), .coarse = coarse_r});
  }
  void smooth_coarsest(double* r, double* x) override { smooth_from_zero(levels - 1, r, x); }

  void prolong_and_smooth(int l, const double* coarse_x, double* r, double* x) override {
    if (!keeps_u_ || level(l).has_halo()) level(l).prolong(coarse_x, true, x);
    level(l).send_halo(x);
    // U (x + correction) = u + Uc correction, so the sweep needs only the correction, and not the
    // old x.
    if (keeps_u_) level(l).prolong(coarse_x, false, x);
    level(l).sweep_with_halo(second_forward(), r, {.x = x, .u = u(l), .t = t(l)});
    if (l == 0) level(l).restore(r);
    level(l).sweep(Sweep::solve_upper, {.r = t(l), .x = x});
  }

 private:
  /// u = U x. It stays zero in the last colour, whose rows have no entries in U.
  double* u(int l) const { return scratch(l, 0); }
  double* t(int l) const { return scratch(l, 1); }
  Sweep second_forward() const { return keeps_u_ ? Sweep::resume_lower : Sweep::keep_lower; }

  void smooth_from_zero(int l, const double* r, double* x) {
    level(l).sweep(Sweep::solve_lower, {.r = r, .x = x});
    level(l).sweep(Sweep::finish_upper, {.x = x, .u = u(l), .is_u_coarse = !keeps_u_});
  }

  std::vector<std::string> shortcuts() const override {
    std::vector<std::string> names = {"zero_guess_products_skipped",
                                      "residual_at_coarse_points_only", "partial_sums_reused"};
    if (keeps_u_) names.emplace_back("upper_sums_kept_across_correction");
    return names;
  }
  double cycle_bytes(const Level& level, double v, bool coarsest) const override {
    const SlicedMatrix& a = level.matrix();
    const double before = a.entry_bytes(Sweep::solve_lower) + a.entry_bytes(Sweep::finish_upper) +
                          6 * v + (keeps_u_ ? v : v / 8);
    if (coarsest) return before;
    // The second forward sweep reads either u or the old x.
    return before + a.entry_bytes(SpmvKind::swept_residual) + v + 2 * v / 8 +
           2 * transfer_bytes(v) + a.entry_bytes(second_forward()) +
           a.entry_bytes(Sweep::solve_upper) + 8 * v + a.boundary_bytes();
  }

  bool keeps_u_;
};

/// SymGS for `--shortcuts none`, which does every multiplication that the reference code does.
class FullSymgs final : public TunedKernels {
 public:
  using TunedKernels::TunedKernels;

  void smooth_and_restrict(int l, double* r, double* x, double* coarse_r) override {
    smooth_from_zero(l, r, x);
    level(l).spmv(SpmvKind::residual, {.r = r, .x = x, .y = scratch(l, 0), .coarse = coarse_r});
  }
  void smooth_coarsest(double* r, double* x) override { smooth_from_zero(levels - 1, r, x); }
  void prolong_and_smooth(int l, const double* coarse_x, double* r, double* x) override {
    level(l).prolong(coarse_x, true, x);
    smooth(l, r, x);
  }

 private:
  void smooth_from_zero(int l, double* r, double* x) {
    backend().zero(length(l), x);
    smooth(l, r, x);
  }
  void smooth(int l, double* r, double* x) {
    level(l).send_halo(x);
    level(l).sweep_with_halo(Sweep::plain_forward, r, {.x = x});
    level(l).sweep(Sweep::plain_backward, {.r = r, .x = x});
    level(l).restore(r);
  }

  std::vector<std::string> shortcuts() const override { return {}; }
  double cycle_bytes(const Level& level, double v, bool coarsest) const override {
    const SlicedMatrix& a = level.matrix();
    const double smoothing = 2 * (a.entry_bytes(Sweep::plain_forward) + 4 * v) + a.boundary_bytes();
    if (coarsest) return v + smoothing;
    return v + 2 * smoothing + a.entry_bytes(SpmvKind::residual) + 4 * v + 2 * transfer_bytes(v);
  }
};

/// The Jacobi smoother. Each sweep reads one vector and writes another, alternating between x and a
/// scratch vector. The first vector is chosen so that the last sweep writes x.
class Jacobi final : public TunedKernels {
 public:
  Jacobi(const Context& context, const Problem& problem, const Storages& storages,
         const Smoother& smoother, bool no_shortcuts)
      : TunedKernels(context, problem, storages),
        smoother_(smoother),
        no_shortcuts_(no_shortcuts) {}

  void smooth_and_restrict(int l, double* r, double* x, double* coarse_r) override {
    smooth_from_zero(l, r, x, smoother_.sweeps);
    level(l).spmv(
        residual_pass(),
        {.r = r, .x = iterate(l, x, smoother_.sweeps), .y = scratch(l, 1), .coarse = coarse_r});
  }
  void smooth_coarsest(double* r, double* x) override { smooth_from_zero(levels - 1, r, x, 0); }
  void prolong_and_smooth(int l, const double* coarse_x, double* r, double* x) override {
    level(l).prolong(coarse_x, true, iterate(l, x, smoother_.sweeps));
    smooth(l, r, x, smoother_.sweeps, 0);
  }

 private:
  SpmvKind residual_pass() const {
    return no_shortcuts_ ? SpmvKind::residual : SpmvKind::coarse_residual;
  }
  double* iterate(int l, double* x, int sweeps_left) const {
    return sweeps_left % 2 == 0 ? x : scratch(l, 0);
  }

  void smooth_from_zero(int l, const double* r, double* x, int later_sweeps) {
    const int sweeps = no_shortcuts_ ? smoother_.sweeps : smoother_.sweeps - 1;
    double* start = iterate(l, x, sweeps + later_sweeps);
    if (no_shortcuts_) {
      backend().zero(length(l), start);
    } else {
      backend().jacobi_update(length(l), smoother_.omega, r, nullptr,
                              level(l).matrix().view().diagonal, start);
    }
    smooth(l, r, x, sweeps, later_sweeps);
  }
  void smooth(int l, const double* r, double* x, int sweeps, int later_sweeps) {
    for (int left = sweeps + later_sweeps; left > later_sweeps; --left) {
      level(l).spmv(SpmvKind::jacobi, {.r = r,
                                       .x = iterate(l, x, left),
                                       .y = iterate(l, x, left - 1),
                                       .omega = smoother_.omega});
    }
  }

  std::vector<std::string> shortcuts() const override {
    if (no_shortcuts_) return {};
    return {"zero_guess_products_skipped", "residual_at_coarse_points_only"};
  }
  double cycle_bytes(const Level& level, double v, bool coarsest) const override {
    const SlicedMatrix& a = level.matrix();
    const double sweep = a.entry_bytes(SpmvKind::jacobi) + 4 * v;
    const double before = smoother_.sweeps * sweep + (no_shortcuts_ ? v : 3 * v - sweep);
    if (coarsest) return before;
    return before + a.entry_bytes(residual_pass()) + (no_shortcuts_ ? 4 * v : v + v / 8) +
           2 * transfer_bytes(v) + smoother_.sweeps * sweep;
  }

  Smoother smoother_;
  bool no_shortcuts_;
};

}  // namespace

Storages preferred_storages(const Context& context, const Problem& problem,
                            const Smoother& smoother) {
  Storages storages;
  for (int l = 0; l < levels; ++l) {
    storages[l] =
        context.operations.sliced().storage(problem[l].subdomain(), l == 0, smoother.is_jacobi());
  }
  return storages;
}

// Where the hump orderings do not reach the target before the hump, they need more iterations than
// the usual ones. So they are used only where they are known to win.
bool suits_hump_orderings(const Partition& partition, const Storages& storages) {
  constexpr SideRange sides = {360, 384};
  constexpr int shortest_period = 46;
  return sides.contains(partition.shortest_side()) && partition.z_sizes.empty() &&
         std::ranges::min(partition.local) >= sides.first &&
         storages[0].ordering.period >= shortest_period;
}

// These orderings came from a search in a simulation. They relax the coarse points earlier, which
// weakens the coarse correction. CG is then 4% slower, but its lowest residual before the hump is
// 5% lower.
void use_hump_orderings(Storages& storages) {
  const int period = storages[0].ordering.period;
  storages[0].ordering = slab_ordering(period, period - 1, {1, 2, 0, 3}, {3, 0, 2, 1});
  storages[1].ordering = slab_ordering(2, 0, {0, 1, 2, 3}, {0, 1, 2, 3});
}

std::unique_ptr<KernelSet> make_tuned_kernels(const Context& context, const Problem& problem,
                                              const Storages& storages, const Smoother& smoother,
                                              Shortcuts shortcuts) {
  const bool no_shortcuts = shortcuts == Shortcuts::none;
  if (smoother.is_jacobi()) {
    return std::make_unique<Jacobi>(context, problem, storages, smoother, no_shortcuts);
  }
  if (no_shortcuts) return std::make_unique<FullSymgs>(context, problem, storages);
  return std::make_unique<FastSymgs>(context, problem, storages, shortcuts == Shortcuts::all);
}

}  // namespace assay::hpcg
