#pragma once

#include <memory>

#include "platform/backend/cuda/group_member.hpp"
#include "platform/comm/window.hpp"

namespace assay::cuda {

/// What a GPU guarantees about the writes of a network adapter into its memory (GPUDirect RDMA).
struct RemoteWrites {
  /// Whether the GPU's own work sees the writes in the order in which they arrived.
  bool are_ordered;
  /// Whether a stream's wait can flush the writes that have arrived.
  bool can_flush;
};

/// How a stream waits for a flag, so that its later work sees the data that preceded the flag.
enum class FlagWait {
  plain,     ///< A stream memory operation.
  flushing,  ///< A stream memory operation that also flushes remote writes.
  library    ///< A kernel of NVSHMEM, which has NVSHMEM's proxy thread flush the writes.
};

/// `uses_network` says whether any put can arrive through a network adapter. Without a flush, a GPU
/// that does not order such writes can see a flag before the data.
constexpr FlagWait choose_flag_wait(bool uses_network, RemoteWrites writes) {
  if (writes.can_flush) return FlagWait::flushing;
  return !uses_network || writes.are_ordered ? FlagWait::plain : FlagWait::library;
}

/// Starts NVSHMEM and allocates its window. Collective over the job. Throws EnvironmentError.
std::unique_ptr<Window> open_nvshmem_window(const Communicator& job, FlagWait wait);

}  // namespace assay::cuda

// The entry points in the module "cuda".

/// Describes the calling thread's GPU.
extern "C" void assay_cuda_remote_writes(assay::cuda::RemoteWrites* writes);
/// `library` is the dlopen handle of NVSHMEM's host library.
extern "C" assay::Window* assay_nvshmem_open(void* library, const assay::GroupMember* member,
                                             assay::cuda::FlagWait wait);
