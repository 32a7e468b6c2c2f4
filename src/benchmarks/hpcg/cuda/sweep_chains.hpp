#pragma once

#include <algorithm>
#include <utility>

#include "benchmarks/hpcg/tuned/layout.hpp"
#include "platform/backend/cuda/runtime/cuda_device.hpp"

namespace assay::hpcg {

/// Queues one half-sweep's kernels as two chains, each on half of the slabs and on a stream of its
/// own. While one chain drains the GPU between two colours, the other keeps the memory busy.
///
/// The halves touch only where a plane with z mod period = 0 lies above one with period - 1. The
/// chains therefore wait for each other before they begin either plane.
class SweepChains {
 public:
  SweepChains(Stream& main, Stream& side, const SliceLayout& layout)
      : main_(main), side_(side), layout_(layout) {
    const auto slabs_of = [](const Segment& segment) { return segment.extent[2]; };
    // With eight colours, every plane is one of those two.
    if (layout.period > 2)
      lower_slabs_ = slabs_of(std::ranges::max(layout.segments, {}, slabs_of)) / 2;
  }

  bool are_used() const { return lower_slabs_ > 0; }

  /// Calls launch(queue, begin, end) for each chain's rows of the sweep's next colour.
  template <class Launch>
  void queue(const Segment& colour, const Launch& launch) {
    const int plane = colour.first[2];
    if (std::exchange(plane_, plane) != plane && (plane == 0 || plane == layout_.period - 1))
      join();
    if (are_used() && !std::exchange(is_forked_, true)) side_.wait_for(main_);
    const cuda::Queue queue = cuda::queue_of(main_);
    const int middle = lower_slabs_ * colour.extent[0] * colour.extent[1];
    if (are_used()) launch({cuda::queue_of(side_).stream, queue.overlap_launches}, 0, middle);
    launch(queue, middle, colour.slices * layout_.slice_rows);
  }

  /// Makes the main stream wait for both chains. The sweep must end with this call.
  void join() {
    if (std::exchange(is_forked_, false)) main_.wait_for(side_);
  }

 private:
  Stream& main_;
  Stream& side_;
  const SliceLayout& layout_;
  int lower_slabs_ = 0;
  int plane_ = -1;
  bool is_forked_ = false;
};

}  // namespace assay::hpcg
