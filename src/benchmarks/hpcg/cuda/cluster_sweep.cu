#include <algorithm>

#include "benchmarks/hpcg/cuda/sliced_row.cuh"
#include "platform/backend/cuda/runtime/distributed_shared_memory.cuh"

// A whole half-sweep of a small level in one launch. Such a level's time is the latency from one
// colour to the next, which is far shorter within a thread block cluster than between kernels.
//
// Each thread has one row, and each block has 64 rows of every colour. A thread waits for the
// earlier colours, relaxes its row, and sends the new x to every block's shared memory.

namespace assay::hpcg {
namespace {

constexpr int cluster_colours = 8;
constexpr int max_cluster_blocks = 8;
constexpr int colour_rows_per_block = 64;
constexpr int cluster_threads = cluster_colours * colour_rows_per_block;

/// A level's colours in the order of one sweep.
struct SweepSteps {
  std::array<ColourRows, cluster_colours> rows;
  std::array<Operands, cluster_colours> operands;
  int count;
};

template <Sweep sweep>
__global__ void __launch_bounds__(cluster_threads)
    cluster_sweep_kernel(const __grid_constant__ SweepSteps steps) {
  __shared__ double new_x[max_cluster_blocks * cluster_threads];
  __shared__ cuda::ClusterMbarrier arrivals[cluster_colours];
  cuda::pdl_launch_dependents();
  const int step = static_cast<int>(threadIdx.x) / colour_rows_per_block;
  const int place = static_cast<int>(threadIdx.x) % colour_rows_per_block;
  const int last = steps.count - 1;
  const ColourRows& a = steps.rows[step];
  const Operands& v = steps.operands[step];
  const int i = static_cast<int>(blockIdx.x) * colour_rows_per_block + place;
  const bool has_row = i < a.rows;
  const int row = a.first_row + i;
  const int first = i / gpu_slice_rows * (row_entries * gpu_slice_rows) + i % gpu_slice_rows;
  const Entries<row_entries, gpu_slice_rows> entries(a.columns + first, a.values + first,
                                                     has_row ? a.width : 0);
  const double d = has_row ? a.diagonal[row] : 1;
  if (has_row) new_x[row] = 0;  // A row's padding entries have its own column.
  if (place == 0 && step < last) {
    arrivals[step].set_up();
    arrivals[step].expect(a.rows * static_cast<int>(sizeof(double)));
  }
  cuda::cluster_sync();
  cuda::pdl_wait();

  const auto await_steps = [&](int count) {
    for (int earlier = 0; earlier < count; ++earlier) arrivals[earlier].await(0);
  };
  const auto relax = [&] {
    const Relaxation<sweep> relaxation(v, row);
    // The later colours cannot overwrite their old x before they have received this row's result.
    const double old_part = is_forward(sweep) ? entries.multiply_range(a.lower_width, a.width, v.x)
                                              : entries.multiply_range(0, a.lower_width, v.x);
    await_steps(step);
    const double new_part = is_forward(sweep)
                                ? entries.multiply_range(0, a.lower_width, new_x)
                                : entries.multiply_range(a.lower_width, a.width, new_x);
    return relaxation.finish(v, d, {new_part, old_part});
  };
  if (has_row) {
    const double x = step < colours_skipped(sweep) ? v.x[row] : relax();
    for (int block = 0; step < last && block < static_cast<int>(gridDim.x); ++block) {
      arrivals[step].send(block, new_x + row, x);
    }
  }
  // No block may exit while a store to its shared memory is in flight.
  if (step == last) await_steps(last);
}

int cluster_blocks_for(const SliceLayout& layout) {
  return std::ranges::max(layout.segments, {}, &Segment::slices).slices * layout.slice_rows /
         colour_rows_per_block;
}

}  // namespace

bool CudaSlicedOps::fits_cluster(const SliceLayout& layout) const {
  // Clusters and dependent launches both came with sm_90.
  return queue_.overlap_launches && layout.slice_rows == gpu_slice_rows &&
         layout.segments.size() <= cluster_colours &&
         cluster_blocks_for(layout) <= max_cluster_blocks;
}

void CudaSlicedOps::sweep_in_cluster(const SliceLayout& layout, const Sliced& a, Sweep sweep,
                                     const Operands& v) {
  SweepSteps steps{.rows = {}, .operands = {}, .count = static_cast<int>(layout.segments.size())};
  for (int step = 0; step < steps.count; ++step) {
    const Segment& segment = layout.segments[is_forward(sweep) ? step : steps.count - 1 - step];
    steps.rows.at(step) = rows_for_sweep(a, segment, sweep);
    steps.operands.at(step) = v.for_rows_of(segment);
  }
  with_constant(sweep, [&](auto kind) {
    cuda::launch(queue_, cluster_sweep_kernel<decltype(kind)::value>,
                 cuda::Grid::cluster(cluster_blocks_for(layout)),
                 steps.count * colour_rows_per_block, steps);
  });
}

}  // namespace assay::hpcg
