#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "platform/comm/communicator.hpp"

namespace assay {

/// The header of a record in HostChannel::all_reduce_maxloc. As with MPI_MAXLOC, the larger key
/// wins, and the lower index breaks a tie.
struct MaxLoc {
  double key;
  std::int64_t index;

  constexpr bool beats(const MaxLoc& other) const {
    return key > other.key || (key == other.key && index < other.index);
  }
};

/// The ranks to which one rank sends its record in a round of the MAXLOC all-reduce, and those from
/// which it receives one.
struct MaxLocRound {
  std::vector<int> to;
  std::vector<int> from;
};

/// The all-reduce has two rounds on any number of ranks, where MPI's recursive doubling needs five
/// on 32 ranks and six on 25. The ranks form teams of up to eight neighbours, which often share a
/// node. Each rank first gets the records of its own team, and then the best record of each other
/// team from one of that team's members.
std::array<MaxLocRound, 2> maxloc_rounds(int rank, int ranks);

/// Small, latency-bound collective operations on host memory. They work in place and block.
class HostChannel {
 public:
  virtual ~HostChannel() = default;
  /// MAXLOC all-reduce: every rank gets the record whose MaxLoc header wins. `bytes` is a multiple
  /// of 8.
  virtual void all_reduce_maxloc(void* record, int bytes) = 0;
  virtual void sum(std::span<double> values) = 0;
};

/// Local. Returns null for a group of one rank.
std::unique_ptr<HostChannel> make_mpi_host_channel(const Communicator& group);

}  // namespace assay
