#include <algorithm>
#include <bit>
#include <vector>

#include "base/stopwatch.hpp"
#include "benchmarks/dense/cuda/cluster_sub_panel_kernel.cuh"
#include "benchmarks/dense/pivot_patience.hpp"

namespace assay::dense {
namespace {

int ceil_div(int count, int divisor) { return (count + divisor - 1) / divisor; }

/// The number of blocks in cluster_sub_panel_kernel's cluster, or 0 if the GPU or the compiled code
/// does not support clusters.
int cluster_blocks() {
  cudaFuncAttributes compiled{};
  cuda::check(cudaFuncGetAttributes(&compiled, cluster_sub_panel_kernel), "examine a kernel");
  if (compiled.ptxVersion < 90) return 0;
  cuda::check(cudaFuncSetAttribute(cluster_sub_panel_kernel,
                                   cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
              "allow a large cluster");
  const cudaLaunchConfig_t config{.gridDim = max_cluster_blocks, .blockDim = sub_panel_threads};
  int blocks = 0;
  cuda::check(cudaOccupancyMaxPotentialClusterSize(&blocks, cluster_sub_panel_kernel, &config),
              "size a cluster");
  return std::min(blocks, max_cluster_blocks);
}

class GpuPivoting final : public Pivoting<double> {
 public:
  GpuPivoting(Device& device, Stream& stream)
      : stream_(cuda::queue_of(stream).stream),
        sm_count_(cuda::attribute(cudaDevAttrMultiProcessorCount)),
        // 5120 bytes are left for the kernel's static shared memory.
        tile_bytes_(cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 5120),
        messages_(device, std::vector<PivotMessage>(2 * sm_count_ + 2)),
        mailbox_(device, 1, Memory::staging) {
    *mailbox_.data() = {};
    cuda::check(cudaFuncSetAttribute(sub_panel_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     tile_bytes_),
                "raise a kernel's shared memory");
  }

  void use_whole_device() override { uses_whole_device_ = true; }
  void share_device() override { shares_device_ = true; }
  std::int64_t suspensions() const override { return suspensions_; }

  /// With several process rows, each sub-panel ends in an all-reduce of its pivot rows. Wide
  /// sub-panels then save more, and may use twice as many blocks. They never take all SMs, as a
  /// rank that they wait for may itself be waiting for this rank's transport.
  int sub_panel_width(int rows, bool has_all_reduce) const override {
    const int usual_blocks = uses_whole_device_
                                 ? sm_count_ - (has_all_reduce ? default_blocks() : 0)
                                 : (has_all_reduce ? 2 : 1) * default_blocks();
    int width = max_sub_panel_width;
    while (width > 8 && min_blocks(rows, width) > usual_blocks) width /= 2;
    while (width > 0 && min_blocks(rows, width) > sm_count_) width /= 2;
    if (width == 0) {
      throw EnvironmentError(
          std::to_string(rows) +
          " matrix rows are too many for one GPU: give --grid more process rows");
    }
    return width;
  }

  /// On an H100, strips of 1024 columns make a panel of 4096 a sixth faster. Narrower strips lose
  /// more in the transport's latency than they save on the host.
  int strip_width(int panel_width) const override { return std::min(panel_width, 1024); }
  void begin_panel() override { patience_.begin_panel(); }

  void factor_sub_panel(const SubPanel<double>& sub_panel,
                        const PivotAllReduce<double>& all_reduce) override {
    const int rows = std::max(1, sub_panel.local_panel.rows);
    if (!all_reduce && rows <= cluster_blocks_ * sub_panel_threads) {
      cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
      cluster.val.clusterDim = {static_cast<unsigned>(cluster_blocks_), 1, 1};
      launch(cluster_sub_panel_kernel, cluster_blocks_, 0, cluster, sub_panel,
             ceil_div(rows, cluster_blocks_ * cuda::warp) * cuda::warp);
      return;
    }
    const int blocks = std::max(std::min(default_blocks(), ceil_div(rows, sub_panel_workers)),
                                min_blocks(rows, sub_panel.width()));
    running_ = {.sub_panel = sub_panel,
                .tile_rows = ceil_div(rows, blocks) | 1,
                .tag = next_tag_,
                .launch = running_.launch,
                .block_messages = messages_.data() + 2,
                .broadcast_slot = messages_.data(),
                .mailbox = all_reduce ? mailbox_.data() : nullptr};
    next_tag_ += sub_panel.width();
    start(0);
    if (!all_reduce) return;
    for (int j = 0; j < sub_panel.width(); ++j) {
      PivotCandidate<double> candidate = await_candidate(j);
      if (!shares_device_) {
        mailbox_.data()->patience.send(static_cast<std::uint64_t>(1e9 * patience_.limit_s()),
                                       running_.tag + j);
      }
      const Stopwatch clock;
      all_reduce(candidate);
      reply(j, candidate);
      patience_.note_wait(clock.elapsed_s());
    }
    do {
      cuda::check(cudaStreamSynchronize(stream_), "factor a panel");
    } while (resume(sub_panel.width()));
  }

 private:
  /// The fewest blocks whose shared memory can hold a sub-panel.
  int min_blocks(int rows, int width) const {
    return ceil_div(rows, tile_bytes_ / static_cast<int>(sizeof(double)) / width - 1);
  }

  /// The usual number of blocks is a sixth of the SMs. The sub-panel kernel mostly waits, and each
  /// of its blocks takes an SM from the trailing update. On an H100 this gives 22 blocks, and 12 or
  /// 40 are 1 to 3% slower.
  int default_blocks() const { return ceil_div(sm_count_, 6); }

  void start(int first) {
    running_.first = first;
    ++running_.launch;
    cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative};
    cooperative.val.cooperative = 1;
    launch(sub_panel_kernel,
           std::max(1, ceil_div(running_.sub_panel.local_panel.rows, running_.tile_rows)),
           sizeof(double) * running_.tile_rows * running_.sub_panel.width(), cooperative, running_);
  }

  /// `attribute` asks for a cooperative or a cluster launch, so that all blocks run at once.
  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, int blocks, std::size_t shared_bytes, cudaLaunchAttribute attribute,
              const Arguments&... arguments) const {
    const cudaLaunchConfig_t config{
        dim3(blocks), dim3(sub_panel_threads), shared_bytes, stream_, &attribute, 1};
    cuda::check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
  }

  /// If the kernel suspended while waiting for column j - 1's pivot, relaunches it and returns
  /// true.
  bool resume(int j) {
    std::uint64_t launch = 0;
    if (j == 0 || !mailbox_.data()->suspended.rows.receive(running_.tag + j - 1, launch) ||
        launch != running_.launch) {
      return false;
    }
    ++suspensions_;
    start(j);
    return true;
  }

  PivotCandidate<double> await_candidate(int j) {
    const PivotMessage& message = mailbox_.data()->candidate;
    const auto await = [&](const FlaggedWord& word) {
      std::uint64_t bits = 0;
      for (unsigned tries = 1; !word.receive(running_.tag + j, bits); ++tries) {
        resume(j);
        if (tries % (1U << 16) != 0) continue;
        const cudaError_t status = cudaStreamQuery(stream_);
        if (status != cudaErrorNotReady) cuda::check(status, "factor a panel");
      }
      return bits;
    };
    PivotCandidate<double> candidate;
    const int row = PivotIndex::unpacked(await(message.rows)).in_panel;
    for (int c = 0; c < max_sub_panel_width; ++c) {
      candidate.values[c] = std::bit_cast<double>(await(message.values[c]));
    }
    if (row != no_pivot)
      candidate.maxloc = {std::abs(candidate.values[0]), running_.sub_panel.global_row(row)};
    return candidate;
  }

  void reply(int j, const PivotCandidate<double>& best) {
    PivotMessage& message = mailbox_.data()->reply;
    const PivotIndex rows{running_.sub_panel.row_in_panel(best.maxloc.index),
                          static_cast<int>(best.maxloc.index)};
    message.rows.send(rows.packed(), running_.tag + j);
    for (int c = 0; c < max_sub_panel_width; ++c) {
      message.values[c].send(std::bit_cast<std::uint64_t>(best.values[c]), running_.tag + j);
    }
  }

  cudaStream_t stream_;
  int sm_count_;
  bool uses_whole_device_ = false;
  bool shares_device_ = false;
  PivotPatience patience_;
  std::int64_t suspensions_ = 0;
  int cluster_blocks_ = cluster_blocks();
  int tile_bytes_;
  Buffer<PivotMessage> messages_;
  Buffer<Mailbox> mailbox_;
  SubPanelLaunch running_{};
  unsigned next_tag_ = 1;  ///< Tag 0 would match the zero-initialised buffers.
};

}  // namespace

extern "C" const decltype(make_pivoting)::Factory assay_cuda_dense_pivoting =
    [](Device& device, Stream& stream) -> decltype(make_pivoting)::Made {
  return std::make_unique<GpuPivoting>(device, stream);
};

}  // namespace assay::dense
