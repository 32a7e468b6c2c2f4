#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

namespace assay {

/// Shows that a rank is making progress, and what it is doing. The main thread writes it, and any
/// thread may read it.
class Heartbeat {
 public:
  /// Marks the rank as waiting for other ranks, for the lifetime of this object.
  class Wait {
   public:
    explicit Wait(Heartbeat& heartbeat) : heartbeat_(heartbeat) { ++heartbeat_.count_; }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() { ++heartbeat_.count_; }

   private:
    Heartbeat& heartbeat_;
  };

  /// A step in the start-up or the tear-down of a communication library. Such a step has no
  /// computation to wait for, so it gets --start-timeout in place of --stall-timeout.
  struct Step {
    /// Completes "made no progress in", such as "MPI_Init". Empty outside any step.
    std::string name;
    /// Extra time for a step that has a timeout of its own, and must be able to recover from it.
    double grace_s = 0;
  };

  /// Marks the rank as being in a step, for the lifetime of this object. A step inside another step
  /// counts as a part of the outer step.
  class InStep {
   public:
    InStep(Heartbeat& heartbeat, Step step) : heartbeat_(heartbeat), outer_(heartbeat.step()) {
      heartbeat_.set_step(outer_.name.empty() ? std::move(step) : Step(outer_));
    }
    InStep(const InStep&) = delete;
    InStep& operator=(const InStep&) = delete;
    ~InStep() { heartbeat_.set_step(std::move(outer_)); }

   private:
    Heartbeat& heartbeat_;
    Step outer_;
  };

  void beat() { count_ += 2; }
  /// The count changes with every beat, and at both ends of every Wait and every step. It is odd
  /// during a Wait.
  std::uint64_t count() const { return count_; }
  static bool is_waiting(std::uint64_t count) { return count % 2 == 1; }

  Step step() const {
    const std::lock_guard lock(mutex_);
    return step_;
  }

  /// An error that this rank has met, and has not yet been able to tell the other ranks.
  std::string error() const {
    const std::lock_guard lock(mutex_);
    return error_;
  }
  void set_error(std::string message) {
    const std::lock_guard lock(mutex_);
    error_ = std::move(message);
  }

 private:
  void set_step(Step step) {
    const std::lock_guard lock(mutex_);
    step_ = std::move(step);
    beat();
  }

  std::atomic<std::uint64_t> count_ = 0;
  mutable std::mutex mutex_;
  Step step_;
  std::string error_;
};

}  // namespace assay
