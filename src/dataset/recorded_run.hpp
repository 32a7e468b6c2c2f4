#pragma once

#include "dataset/columns.hpp"

namespace assay::dataset {

/// The rate of a part of the machine in one run: of a GPU, a host, or hosts that ran together.
struct PartRate {
  std::string part;
  /// Empty unless parts of different models can share a run.
  std::string model;
  double rate;
};

/// What the dataset keeps of a record.
struct RecordedRun {
  /// Runs are alike if, and only if, all of these are equal.
  Fields settings;
  Fields results;
  Names hosts;
  std::vector<PartRate> parts;
  /// Whether its benchmark's tuning_column has its default.
  bool is_tuned_by_assay = false;

  /// A setting or a result.
  const Json& operator[](std::string_view column) const;
  bool has_passed() const { return (*this)["status"] == "passed"; }
  /// Whether it enters statistics: it passed, or has a score and no check.
  bool counts() const;
  /// Whether it came to an end by itself, so that its record is whole.
  bool has_finished() const;
};

/// Checks only the keys that it reads, so that a record with few keys or with new ones will do.
/// Throws InputError.
RecordedRun read_run(Node record);

}  // namespace assay::dataset
