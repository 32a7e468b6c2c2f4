#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/statistics.hpp"

namespace assay {

struct MpiHandle;

/// An error that all ranks throw together, so that one rank can report it and all can exit cleanly.
class AgreedError : public Error {
 public:
  using Error::Error;
};

/// A group of ranks. Methods are collective and blocking unless they say otherwise.
class Communicator {
 public:
  /// A group of only this process, which needs no MPI.
  Communicator() = default;
  explicit Communicator(std::shared_ptr<const MpiHandle> handle);
  /// One rank of a group whose other ranks do not exist, for the simulation in tools/scale.
  /// `job_ranks` has each member's rank in the whole job. Collectives behave as on a single rank.
  static Communicator simulated(std::vector<int> job_ranks, int rank);

  /// These three accessors are local.
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  /// Local: each member's rank in the whole job.
  std::vector<int> job_ranks() const;
  /// Local: the MPI communicator. Valid only if other ranks exist.
  const MpiHandle& handle() const { return *handle_; }

  /// The ranks that share this rank's host.
  Communicator node() const;
  /// As MPI_Comm_split: the ranks that give the same colour, ordered by key and then by rank.
  Communicator split(int colour, int key = 0) const;

  void barrier() const;
  void sum_in_place(std::span<double> values) const;
  double sum(double value) const;
  double min(double value) const { return -max(-value); }
  double max(double value) const;
  /// The lowest rank that passes true, or size() if no rank does.
  int first_with(bool is_true) const { return static_cast<int>(min(is_true ? rank_ : size_)); }
  Spread spread(double value) const { return {min(value), sum(value) / size_, max(value)}; }
  double broadcast(double value) const;
  std::string broadcast(std::string text, int root = 0) const;
  /// The text of the lowest rank whose text is not empty.
  std::string first_text(const std::string& text) const {
    const int first = first_with(!text.empty());
    return first == size_ ? std::string() : broadcast(text, first);
  }
  /// reduce() combines all ranks' texts in rank order, pairwise along a binomial tree. Rank 0 gets
  /// the result.
  using Join = std::function<std::string(const std::string&, const std::string&)>;
  std::string reduce(std::string text, const Join& join) const;
  /// Every rank's text in rank order. Meant for small groups, such as a node.
  std::vector<std::string> all_gather(const std::string& text) const;
  /// Sends `bytes` from `send + i * send_step` to rank to[i], and receives as many from rank
  /// from[i] at `receive + i * bytes`. Those ranks must make matching calls.
  void send_receive(std::span<const int> to, const void* send, int send_step,
                    std::span<const int> from, void* receive, int bytes) const;

  /// Local: gives the watchdog a heartbeat. For loops that may queue work for a long time without
  /// calling MPI.
  void note_progress() const;
  /// Local: while the returned guard lives, the rank is in a Heartbeat::Step, which the watchdog
  /// ends after --start-timeout.
  [[nodiscard]] std::shared_ptr<void> enter_step(std::string name, double grace_s = 0) const;
  /// Local: gives the watchdog an error to report, in case the other ranks never come to hear of
  /// it. An empty message withdraws the error.
  void note_error(std::string message) const;

  /// Runs local work on every rank. If the work throws an Error on any rank, all ranks throw the
  /// lowest such rank's error as an AgreedError.
  void agree(const std::function<void()>& work) const;

 private:
  bool is_alone() const { return size_ == 1 || !handle_; }

  std::shared_ptr<const MpiHandle> handle_;
  std::vector<int> simulated_ranks_ = {0};
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace assay
