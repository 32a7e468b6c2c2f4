#include "hpl/solver.hpp"

namespace assay::hpl {
namespace {

class TunedSolver final : public Solver {
 public:
  TunedSolver(Device& device, Transport& transport, const dense::Grid& grid,
              const dense::Distribution& distribution)
      : lu_(device, transport, grid, distribution) {}

  dense::Matrix<double> system() const override { return lu_.system(); }
  void factor(const std::function<void(std::int64_t)>& progress) override {
    lu_.factor([&](const dense::RowMoves& /*moves*/, std::int64_t done) { progress(done); });
  }
  const double* solve() override {
    lu_.solve();
    return lu_.solution();
  }
  std::optional<dense::LuProfile> take_profile() override { return lu_.take_profile(); }

 private:
  dense::Lu<double> lu_;
};

}  // namespace

std::unique_ptr<Solver> make_tuned_solver(Device& device, Transport& transport,
                                          const dense::Grid& grid,
                                          const dense::Distribution& distribution) {
  return std::make_unique<TunedSolver>(device, transport, grid, distribution);
}

}  // namespace assay::hpl
