#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/machine/affinity.hpp"

namespace assay {

/// The flags that every benchmark takes.
struct RunOptions {
  std::string backend = "auto";
  /// GPU indices or parts of GPU names. Empty for the default GPUs.
  std::vector<std::string> devices;
  int gpus_per_node = 0;  ///< The minimum number of GPUs on each node.
  std::optional<int> threads;
  std::string transport = "auto";
  double stall_timeout_s = 600;           ///< 0 turns the timeout off.
  std::optional<double> start_timeout_s;  ///< See start_timeout_for().
  std::string output = "assay-results";
  /// Set by a study: the path prefix of the result files through which the run reports to it.
  std::string result_prefix;
  std::vector<std::string> tags;  ///< Each KEY=VALUE.
  Affinity affinity;
  /// Set by a drop-in command to "reference" or "nvidia": the program whose report is imitated on
  /// standard output.
  std::string report_style;
  std::vector<std::string> notices;  ///< Warnings from a drop-in command.
  bool no_telemetry = false;
  bool json = false;
  bool dry_run = false;
  std::vector<std::string> command;

  /// The seconds that each step of a library's start-up or tear-down may take, or 0 for no limit.
  /// The default grows with the job, as the libraries' start-up does.
  double start_timeout_for(int ranks) const {
    const int default_s = 60 + ranks / 20;
    return start_timeout_s.value_or(stall_timeout_s > 0 ? default_s : 0);
  }
};

}  // namespace assay
