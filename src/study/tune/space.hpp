#pragma once

#include <array>
#include <optional>

#include "study/tune/evaluator.hpp"

namespace assay::tune {

/// The axes of the search, in the order in which a small budget is spent on them.
enum class Axis { block_size, ranks, grid, size, transport, rank_order };
constexpr int axis_count = 6;

/// A candidate's steps away from the default along each axis. The default block size changes with
/// N, so a position that was found on a small problem still makes sense on a large one.
struct Position {
  std::array<int, axis_count> steps{};

  int operator[](Axis axis) const { return steps.at(static_cast<int>(axis)); }
  Position with(Axis axis, int step) const;
  /// The number of axes along which the position differs from the default.
  int changes() const;
  auto operator<=>(const Position&) const = default;
};

/// The first candidate to run: the default, on a tiny problem if the size is free.
Candidate first_candidate(const Task& task);
bool is_size_free(const Task& task);

/// The candidates that the user's flags and the machine leave open. A `reduction` of k stands for a
/// problem with 2^-k of the default size's memory. It is always 0 if the size is not free.
class Space {
 public:
  /// `first` is the record of first_candidate(), which describes the machine.
  Space(const Task& task, const Json& first);

  /// Returns nothing if the position is off an axis. `baseline` is the record of the default with
  /// the same reduction, which the default's own position does not need.
  std::optional<Candidate> candidate(const Position& position, int reduction,
                                     const Json& baseline) const;
  /// The positions that differ from this one along a single axis, the nearest first. With
  /// `is_wide`, they include all divisions of a node into ranks.
  std::vector<Position> neighbours(const Position& position, bool is_wide) const;

  /// The work of a run, as a multiple of first_candidate()'s.
  double work(const Position& position, int reduction) const;
  int max_reduction() const { return max_reduction_; }

  /// The candidate with the values that its run has resolved in place of the defaults.
  Candidate pinned(Candidate candidate, const Json& record) const;
  /// A pinned candidate with the default size in place of its own.
  Candidate at_default_size(Candidate candidate) const;

 private:
  double share(const Position& position, int reduction) const;
  FlagValues size_flags(double share, int ranks, const Sides& grid) const;
  std::optional<Sides> grid_at(int step, int ranks) const;
  std::optional<int> block_size_at(int step, const Json& baseline) const;

  const Task& task_;
  bool on_gpu_;
  int cores_ = 0;
  /// The memory of all nodes' hosts, or of all GPUs in use.
  double memory_bytes_ = 0;
  int max_reduction_ = 0;
  /// Each of these lists begins with the default's value.
  std::vector<int> ranks_;
  std::vector<double> shares_;
  std::vector<std::string> transports_;
  std::vector<int> block_sizes_;
};

}  // namespace assay::tune
