#include "benchmarks/hpcg/cuda/cuda_sliced.cuh"
#include "benchmarks/hpcg/cuda/reduce.cuh"
#include "benchmarks/hpcg/cuda/reference_matrix.cuh"
#include "benchmarks/hpcg/operations.hpp"

namespace assay::hpcg {

// This class is not in an unnamed namespace, because nvcc must be able to name the functions that
// enclose device lambdas.
class CudaOperations final : public Operations, public CgOps {
 public:
  explicit CudaOperations(Device& device)
      : queue_(cuda::queue_of(device)), reducer_(device), sliced_(device, reducer_) {}

  CgOps& cg() override { return *this; }
  SlicedOps& sliced() override { return sliced_; }
  std::unique_ptr<PlainMatrix> matrix(const Subdomain& subdomain, const Csr& a,
                                      bool /*for_symgs*/) override {
    return make_cuda_reference_matrix(queue_, subdomain, a);
  }

  void generate(const Subdomain& subdomain, const Csr& a) override {
    reducer_.reserve(a.rows);
    cuda::for_each(queue_, std::int64_t{a.rows} * gpu_row_lanes, [=] __device__(std::int64_t i) {
      generate_row(subdomain, a, static_cast<int>(i / gpu_row_lanes),
                   static_cast<int>(i % gpu_row_lanes), gpu_row_lanes);
    });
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
  void update_direction(int n, const CgState* state, const double* z, double* p,
                        double* x) override {
    if (x == nullptr) {
      update(n, z, p, [=] __device__(double zi, double pi) { return zi + state->beta() * pi; });
      return;
    }
    cuda::for_each(queue_, n, [=] __device__(int i) {
      const double old = p[i];
      const double solution = x[i] + state->step * old;
      p[i] = z[i] + state->beta() * old;
      x[i] = solution;
    });
  }
  void update_residual(int n, CgState* state, const double* q, double* r) override {
    reducer_.sum<4>(
        n, [=] __device__(int i) { return make_double3(q[i], r[i], state->alpha()); },
        [=] __device__(int i, double3 inputs) {
          const double residual = r[i] = inputs.y - inputs.z * inputs.x;
          return residual * residual;
        },
        false, &state->rr);
  }
  void update_solution(int n, const CgState* state, const double* p, double* x) override {
    update(n, p, x, [=] __device__(double pi, double xi) { return xi + state->step * pi; });
  }

  /// y[i] = rule(x[i], y[i]). Each thread takes two entries, because with one, too few bytes are in
  /// flight to saturate the memory bus.
  template <class Rule>
  void update(int n, const double* x, double* y, Rule rule) {
    cuda::for_each(queue_, (n + 1) / 2, [=] __device__(int i) {
      if (2 * i + 1 == n) {
        y[n - 1] = rule(x[n - 1], y[n - 1]);
        return;
      }
      const double2 xs = reinterpret_cast<const double2*>(x)[i];
      double2& ys = reinterpret_cast<double2*>(y)[i];
      const double2 old = ys;
      ys = make_double2(rule(xs.x, old.x), rule(xs.y, old.y));
    });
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
