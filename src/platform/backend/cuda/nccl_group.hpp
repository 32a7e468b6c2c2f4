#pragma once

#include <span>
#include <string>

#include "platform/backend/cuda/group_member.hpp"
#include "platform/comm/queued_transport.hpp"

namespace assay {

/// An NCCL communicator on one stream. None of its queued operations makes the host wait.
class NcclGroup : public Channel {
 public:
  /// Creates the communicator. Collective and blocking. It must precede any other use.
  virtual void connect() = 0;
  /// From now on, each operation first waits for this event, and then records it again. Local.
  virtual void order_after(Event& last_operation) = 0;
  /// Queues a halo exchange. Collective over the ranks that `swaps` names.
  virtual void exchange(std::span<const Swap> swaps, const double* send, double* receive) = 0;
  /// NCCL's asynchronous error on this communicator, or an empty string.
  virtual std::string async_error() = 0;
};

}  // namespace assay

/// The NCCL module's entry point. Local. `is_alone` means that no compute kernels run beside the
/// transfers, so NCCL may use any number of SMs.
extern "C" assay::NcclGroup* assay_nccl_open(assay::Device* device, assay::Stream* stream,
                                             const assay::GroupMember* member, bool is_alone);
/// NCCL's version code, such as 22803 for 2.28.3. Local.
extern "C" int assay_nccl_version();
