#include "benchmarks/hpl/solver.hpp"

#include "platform/comm/queued_transport.hpp"

namespace assay::hpl {
namespace {

class TunedSolver final : public Solver {
 public:
  TunedSolver(Device& device, Transport& transport, const dense::Grid& grid,
              const dense::Distribution& distribution, dense::SlabLayout slabs,
              const std::optional<dense::Emulation>& emulation, bool shares_device)
      : lu_(device, transport, grid, distribution, slabs) {
    if (shares_device) lu_.share_device();
    if (!emulation) return;
    lu_.use_engines(emulation->lu_engines(device, update_size(distribution)));
    if (grid.all.size() > 1 && transport.is_queued()) lu_.reserve_sms(max_nccl_blocks);
    if (emulation->uses_moduli()) {
      libraries_["int8_gemm"] =
          dense::ozaki::make_kernels(device, device.stream(), emulation->moduli(), false)
              ->gemm_name();
    }
  }

  std::map<std::string, std::string> libraries() const override { return libraries_; }
  std::vector<dense::Slab<double>> system() const override { return lu_.system(); }
  void factor(const std::function<void(double)>& progress) override {
    lu_.factor([&](const dense::RowMoves& /*moves*/, double done) { progress(done); });
  }
  const double* solve() override {
    lu_.solve();
    return lu_.solution();
  }
  std::optional<dense::LuProfile> take_profile() override { return lu_.take_profile(); }
  double emulated_flops() override { return lu_.emulated_flops(); }

 private:
  dense::Lu<double> lu_;
  std::map<std::string, std::string> libraries_;
};

}  // namespace

std::unique_ptr<Solver> make_tuned_solver(Device& device, Transport& transport,
                                          const dense::Grid& grid,
                                          const dense::Distribution& distribution,
                                          dense::SlabLayout slabs,
                                          const std::optional<dense::Emulation>& emulation,
                                          bool shares_device) {
  return std::make_unique<TunedSolver>(device, transport, grid, distribution, slabs, emulation,
                                       shares_device);
}

}  // namespace assay::hpl
