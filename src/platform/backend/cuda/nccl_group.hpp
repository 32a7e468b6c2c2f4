#pragma once

#include <optional>
#include <span>
#include <string>

#include "platform/backend/cuda/group_member.hpp"
#include "platform/comm/queued_transport.hpp"

namespace assay {

struct NcclOptions {
  /// Whether no compute kernels run beside the transfers, so that NCCL may use any number of SMs.
  bool is_alone = false;
  /// If given, each operation blocks until it is done, and throws EnvironmentError after an
  /// asynchronous error or after this time. 0 means no timeout.
  std::optional<double> test_timeout_s;
};

/// An NCCL communicator on one stream. Its queued operations make the host wait only in a test.
class NcclGroup : public Channel {
 public:
  /// Creates the communicator. Collective and blocking. It must precede any other use.
  virtual void connect() = 0;
  /// Makes the connections that exchange() needs. Blocking, and collective over the ranks that
  /// `swaps` names.
  virtual void connect_peers(std::span<const Swap> swaps) = 0;
  /// Cancels the operations in flight, and closes the communicator. Local.
  virtual void abort() = 0;
  /// From now on, each operation first waits for this event, and then records it again. Local.
  virtual void order_after(Event& last_operation) = 0;
  /// Queues a halo exchange. Collective over the ranks that `swaps` names.
  virtual void exchange(std::span<const Swap> swaps, const double* send, double* receive) = 0;
  /// NCCL's asynchronous error on this communicator, or an empty string.
  virtual std::string async_error() = 0;
};

}  // namespace assay

/// The NCCL module's entry point. Local.
extern "C" assay::NcclGroup* assay_nccl_open(assay::Device* device, assay::Stream* stream,
                                             const assay::GroupMember* member,
                                             const assay::NcclOptions* options);
/// NCCL's version code, such as 22803 for 2.28.3. Local.
extern "C" int assay_nccl_version();
