#pragma once

#include "benchmarks/dense/row_exchange.hpp"

namespace assay::dense {

/// One step's factored panel, as a process row stores it. The pivots, the top block and the local
/// rows are contiguous, so that they can be broadcast as one message.
template <class T>
class Panel {
 public:
  Panel(Device& device, const Distribution& distribution, MatrixKernels<T>& kernels);
  /// The size of the largest panel message, which is the first step's.
  static std::int64_t max_bytes(const Distribution& distribution) {
    return offsets(distribution, 0).end;
  }

  void move_to(std::int64_t step) { step_ = step; }
  std::int64_t start() const { return distribution_.start(step_); }
  int width() const { return distribution_.width(step_); }
  int first_row() const { return distribution_.rows.local(start()); }
  /// The first local row below the top block.
  int first_lower_row() const { return distribution_.rows.local(start() + width()); }

  std::int64_t* pivots() const { return reinterpret_cast<std::int64_t*>(memory_.data()); }
  /// The top block: L11 below the diagonal, and U11 on and above it.
  Matrix<T> top() const {
    return {at(offsets(distribution_, step_).top), width(), width(), padded(width())};
  }
  /// This rank's rows of the panel, from first_row() down.
  Matrix<T> local_panel() const {
    const int rows = distribution_.local_rows() - first_row();
    return {at(offsets(distribution_, step_).local_panel), rows, width(), padded(rows),
            Order::column_major};
  }
  /// L21: the local rows below the top block.
  Matrix<T> lower() const {
    return local_panel().row_range(first_lower_row() - first_row(), local_panel().rows);
  }

  void* message() const { return memory_.data(); }
  std::int64_t message_bytes() const { return offsets(distribution_, step_).end; }
  /// The message, viewed as a matrix for kernels and copies.
  Matrix<T> message_as_rows() const {
    constexpr int line = Channel::broadcast_unit_bytes / sizeof(T);
    return {at(0), static_cast<int>(message_bytes() / Channel::broadcast_unit_bytes), line, line};
  }

  DeviceMoves moves;

 private:
  struct Offsets {
    std::int64_t top;
    std::int64_t local_panel;
    std::int64_t end;
  };
  static Offsets offsets(const Distribution& distribution, std::int64_t step);
  T* at(std::int64_t offset) const { return reinterpret_cast<T*>(memory_.data() + offset); }

  Distribution distribution_;
  std::int64_t step_ = 0;
  Buffer<std::byte> memory_;
};

}  // namespace assay::dense
