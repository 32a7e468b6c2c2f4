#include "hpcg/cuda/cuda_sliced.cuh"
#include "hpcg/cuda/reduce.cuh"
#include "hpcg/cuda/reference_matrix.cuh"
#include "hpcg/operations.hpp"

namespace assay::hpcg {

// Not in an unnamed namespace: nvcc wants the functions around device lambdas to be nameable.
class CudaOperations final : public Operations, public CgOps {
 public:
  explicit CudaOperations(Device& device)
      : queue_(cuda::queue_of(device)), reducer_(device), sliced_(queue_, reducer_) {}

  CgOps& cg() override { return *this; }
  SlicedOps& sliced() override { return sliced_; }
  std::unique_ptr<PlainMatrix> matrix(const Box& box, const Csr& a, bool /*for_symgs*/) override {
    return make_cuda_reference_matrix(queue_, box, a);
  }

  void generate(const Box& box, const Csr& a) override {
    reducer_.reserve(a.rows);
    cuda::for_each(queue_, a.rows, [=] __device__(int row) { generate_row(box, a, row); });
  }
  void set_diagonal(const Csr& a, const double* diagonal) override {
    cuda::for_each(queue_, a.rows,
                   [=] __device__(int row) { set_diagonal_entry(a, row, diagonal[row]); });
  }
  void advance(CgState* state, bool restart) override {
    cuda::for_each(queue_, 1, [=] __device__(int) { state->advance(restart); });
  }

  void zero(int n, double* y) override {
    cuda::for_each(queue_, n, [=] __device__(int i) { y[i] = 0; });
  }
  void copy(int n, const double* x, double* y) override {
    cuda::for_each(queue_, n, [=] __device__(int i) { y[i] = x[i]; });
  }
  void gather(int n, const int* index, const double* x, double* y) override {
    cuda::for_each(queue_, n, [=] __device__(int i) { y[i] = x[index[i]]; });
  }
  void scatter_add(int n, const int* index, const double* x, double* y) override {
    cuda::for_each(queue_, n, [=] __device__(int i) { y[index[i]] += x[i]; });
  }
  void jacobi_update(int n, double omega, const double* r, const double* ax, const double* d,
                     double* x) override {
    if (ax == nullptr) {
      cuda::for_each(queue_, n, [=] __device__(int i) { x[i] = omega * r[i] / d[i]; });
    } else {
      cuda::for_each(queue_, n, [=] __device__(int i) { x[i] += omega * (r[i] - ax[i]) / d[i]; });
    }
  }

  void dot(int n, const double* a, const double* b, double* result) override {
    reducer_.sum<4>(
        n, [=] __device__(int i) { return make_double2(a[i], b[i]); },
        [] __device__(int, double2 pair) { return pair.x * pair.y; }, false, result);
  }
  void subtract(int n, const double* a, const double* b, double* y) override {
    cuda::for_each(queue_, n, [=] __device__(int i) { y[i] = a[i] - b[i]; });
  }
  void update_direction(int n, const CgState* state, const double* z, double* p) override {
    // Two entries a thread: with one, too few bytes are in flight to fill the memory bus.
    cuda::for_each(queue_, (n + 1) / 2, [=] __device__(int i) {
      if (2 * i + 1 == n) {
        p[n - 1] = z[n - 1] + state->beta() * p[n - 1];
        return;
      }
      const double2 zs = reinterpret_cast<const double2*>(z)[i];
      double2& ps = reinterpret_cast<double2*>(p)[i];
      const double2 old = ps;
      const double beta = state->beta();
      ps = make_double2(zs.x + beta * old.x, zs.y + beta * old.y);
    });
  }
  void update_solution(int n, CgState* state, const double* p, const double* q, double* x,
                       double* r) override {
    reducer_.sum<2>(
        n,
        [=] __device__(int i) {
          return std::array<double, 5>{p[i], q[i], x[i], r[i], state->alpha()};
        },
        [=] __device__(int i, const std::array<double, 5>& inputs) {
          const auto [pi, qi, xi, ri, alpha] = inputs;
          const double residual = ri - alpha * qi;
          x[i] = xi + alpha * pi;
          r[i] = residual;
          return residual * residual;
        },
        false, &state->rr);
  }

 private:
  cuda::Queue queue_;
  Reducer reducer_;
  CudaSlicedOps sliced_;
};

extern "C" const decltype(make_operations)::Factory assay_cuda_hpcg_operations =
    [](Device& gpu) -> decltype(make_operations)::Made {
  return std::make_unique<CudaOperations>(gpu);
};

}  // namespace assay::hpcg
