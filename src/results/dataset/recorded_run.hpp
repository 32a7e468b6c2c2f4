#pragma once

#include "record/expectation.hpp"
#include "results/dataset/columns.hpp"

namespace assay::dataset {

/// A host, or one of its GPUs.
struct Place {
  std::string host;
  std::string gpu;  ///< The GPU's UUID, or empty for the whole host.
  /// What failed here. Empty unless the record shows that this place caused the failure.
  std::string failure;
};
using Places = std::vector<Place>;

/// A device's mean rate since the previous sample.
struct RateSample {
  double time_s;
  double rate;
};

/// The rate of one part of the machine in one run. A part is a GPU, a host, or several hosts that
/// ran together.
struct PartRate {
  std::string part;
  /// The device's model, if devices of different models can share a run. Otherwise empty.
  std::string model;
  double rate;
  Places places;
  /// Which rate this is, such as "to the host", if the run has several kinds. Otherwise empty.
  std::string measure;
  /// What sound hardware gives, by today's hardware table, in the unit of `rate`.
  Expectation expected;
  /// Names a GPU that has no UUID, such as "GPU 1". Otherwise empty.
  std::string label;
  /// The course of the rate in a burn at full duty. Otherwise empty.
  std::vector<RateSample> timeline;
};

/// A slow or faulty link that the run itself reported.
struct Finding {
  Places places;
  std::string message;
};

/// What a record says of each host and device.
struct PerDeviceData {
  /// One row for each host, with the columns `host`, `cpu`, `os`, `cores` and `memory_bytes`,
  /// and the ECC errors of its main memory.
  std::vector<Fields> hosts;
  /// One row for each GPU or, in a run without GPUs, for each host's CPUs. See device_columns().
  std::vector<Fields> devices;
  /// One row for each RDMA port, with the keys of `telemetry.ports` and `active_gbit_per_s`, which
  /// is 0 unless the port is active.
  std::vector<Fields> ports;
  std::vector<PartRate> parts;
  std::vector<Finding> findings;
  /// All hosts of the run, and any devices that made it fail.
  Places places;
  /// The names of the checks that failed.
  Names failed_checks;
  /// The throttle reasons of all devices together.
  Names throttle_reasons;
  /// The likely causes of a low score that the run itself named, as clauses.
  Names causes;
  /// The numbers at each path of the benchmark's Description::answers. A null value is NaN.
  std::map<std::string, std::vector<double>> answers;
  /// What sound hardware should score in the whole run, by today's hardware table.
  Expectation expected_score;
  /// The `gpus` and the `memory_bytes` of a node, if the site file gives them.
  Fields site;
  /// The host of a run on one node. For a log that names no host, this is the prefix of its lines,
  /// or the tag `host`. Otherwise empty.
  std::string only_host;
  /// Whether all that is known of the run comes from another program's log.
  bool is_imported = false;
  /// Whether a study chose the hosts of this run.
  bool has_planned_hosts = false;
};

/// What the dataset keeps of a record.
struct RecordedRun {
  /// Two runs belong to the same configuration if, and only if, all their settings are equal.
  Fields settings;
  Fields results;
  RunStatus status = RunStatus::error;
  /// The hosts that the run used or, if it never began, the hosts that were planned for it.
  Names hosts;
  /// Empty unless the dataset was loaded with Detail::devices.
  PerDeviceData per_device;
  /// Whether Assay chose the value of the benchmark's Description::tuning_column.
  bool is_tuned_by_assay = false;

  /// The value of a setting or a result, or null if the run has none.
  const Json& operator[](std::string_view column) const;
  bool has_passed() const { return status == RunStatus::passed; }
  /// Whether the run enters statistics: it passed, or it is unverified and has a score.
  bool counts() const;
  /// Whether the run reached its own end, so that its record is complete.
  bool has_finished() const { return assay::has_finished(status); }
};

/// Reads a record's columns. Only the keys that are read are checked, so a record may lack other
/// keys or have unknown ones. Throws InputError.
RecordedRun read_run(Node record);

}  // namespace assay::dataset
