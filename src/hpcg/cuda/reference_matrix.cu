#include "hpcg/cuda/reference_matrix.cuh"

#include <algorithm>

#include "backend/cuda/runtime/launch.cuh"

namespace assay::hpcg {
namespace {

// A warp takes a row, and each of its threads one entry.
constexpr int rows_per_block = 8;

/// The sum of a_ij x_j over the row, less column `skipped`. Valid in the warp's first thread.
__device__ double row_sum(const Csr& a, int row, int skipped, const double* x) {
  const std::int64_t k = a.offsets[row] + threadIdx.x % cuda::warp;
  double sum = 0;
  if (k < a.offsets[row + 1] && a.columns[k] != skipped) sum = a.values[k] * x[a.columns[k]];
  for (int step = cuda::warp / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  return sum;
}

__global__ void multiply_kernel(Csr a, const double* x, double* y) {
  cuda::take_turn();
  const std::int64_t row = cuda::thread_index() / cuda::warp;
  if (row >= a.rows) return;
  const double sum = row_sum(a, static_cast<int>(row), -1, x);
  if (threadIdx.x % cuda::warp == 0) y[row] = sum;
}

/// Relaxes the points with x + 2y + 4z = front, in `planes` planes from first_z on. Each point's
/// earlier neighbours in natural order lie on earlier fronts, and its later ones on later fronts.
__global__ void relax_kernel(Csr a, Triple size, int front, int first_z, int planes,
                             const double* r, double* x) {
  cuda::take_turn();
  const int half_nx = (size[0] + 1) / 2;
  const auto index = static_cast<int>(cuda::thread_index() / cuda::warp);
  const int px = 2 * (index % half_nx) + front % 2;
  const int pz = first_z + index / half_nx;
  const int py = (front - px - 4 * pz) / 2;
  if (px >= size[0] || pz >= first_z + planes || py < 0 || py >= size[1]) return;
  const int row = px + size[0] * (py + size[1] * pz);
  const double sum = row_sum(a, row, row, x);
  if (threadIdx.x % cuda::warp == 0) x[row] = (r[row] - sum) / a.diagonal[row];
}

class CudaReferenceMatrix final : public PlainMatrix {
 public:
  CudaReferenceMatrix(const cuda::Queue& queue, const Box& box, const Csr& a)
      : queue_(queue), size_(box.size), a_(a) {}

  void multiply(const double* x, double* y) override {
    cuda::launch(queue_, multiply_kernel, cuda::blocks_for(a_.rows, rows_per_block),
                 rows_per_block * cuda::warp, a_, x, y);
  }

  void symgs(const double* r, double* x, bool /*x_is_zero*/) override {
    const int last = plane_span() + 4 * (size_[2] - 1);
    for (int front = 0; front <= last; ++front) relax(front, r, x);
    for (int front = last; front >= 0; --front) relax(front, r, x);
  }

 private:
  int plane_span() const { return size_[0] - 1 + 2 * (size_[1] - 1); }

  void relax(int front, const double* r, double* x) {
    const int first_z = std::max(0, front - plane_span() + 3) / 4;
    const int planes = std::min(size_[2] - 1, front / 4) - first_z + 1;
    cuda::launch(queue_, relax_kernel,
                 cuda::blocks_for(std::int64_t{planes} * ((size_[0] + 1) / 2), rows_per_block),
                 rows_per_block * cuda::warp, a_, size_, front, first_z, planes, r, x);
  }

  cuda::Queue queue_;
  Triple size_;
  Csr a_;
};

}  // namespace

std::unique_ptr<PlainMatrix> make_cuda_reference_matrix(const cuda::Queue& queue, const Box& box,
                                                        const Csr& a) {
  return std::make_unique<CudaReferenceMatrix>(queue, box, a);
}

}  // namespace assay::hpcg
