#pragma once

#include <limits>
#include <string>
#include <vector>

#include "results/tables/tables.hpp"

namespace assay::check {

using dataset::Fields;
using dataset::Names;
using dataset::Place;
using dataset::Places;
using dataset::RecordedRun;

/// What a test that passed shows about a node. A node passes only on evidence: see evidence.hpp.
enum class Evidence {
  none,
  answer,            ///< A run checked its answer, and the answer was right.
  comparable_nodes,  ///< A rate holds up against the rates of other nodes.
  hardware_table,    ///< A rate meets the floor for its hardware.
  limit,             ///< A rate meets a minimum that the site has set.
  complete           ///< The node has all the evidence that it needs.
};

/// The outcome of one test of `assay check`.
struct Verdict {
  /// A note is worth knowing, but does not count against a node.
  enum class Status { passed, note, skipped, warning, failed };

  /// The kind of test, such as "runs" or "outliers", or the name of a limit.
  std::string rule;
  /// The file, host or GPU that was tested.
  std::string subject;
  Status status;
  std::string message;

  // Class Nodes uses the remaining members to give each host and GPU one verdict.

  /// The hosts and GPUs that the verdict applies to.
  Places places;
  /// The run's Fleet::test_of(). May be empty.
  std::string test;
  /// A more specific message for the table of nodes. May be empty.
  std::string detail;
  /// The run that the verdict rests on, or null if no retest can outdate the verdict.
  const RecordedRun* run = nullptr;
  /// What the verdict shows if it has passed.
  Evidence evidence = Evidence::none;
  /// The rate divided by the median rate of the best group of comparable hosts or GPUs.
  double share = std::numeric_limits<double>::quiet_NaN();
  /// The rate divided by the rate that the hardware table expects.
  double expected_share = std::numeric_limits<double>::quiet_NaN();
  /// Whether the verdict is about something absent, such as a run or a sensor's readings.
  bool is_missing = false;
  /// Whether only a run on several hosts can show that the problem is gone.
  bool is_about_network = false;

  // assign_blame() sets the remaining members.

  /// Whether a retest has passed since.
  bool is_outdated = false;
  /// Whether the test failed at the time, whatever its status is now.
  bool was_failure = false;
  /// Whether the test failed, but no host is known to be the cause. Such a failure drains no host.
  bool is_unattributed = false;
};

/// Follows the message of an outdated verdict.
constexpr const char* outdated_remark = " (a later run passed)";

using Verdicts = std::vector<Verdict>;

inline Verdict::Status passed_if(bool condition) {
  return condition ? Verdict::Status::passed : Verdict::Status::failed;
}

/// A place as text, such as "node7 GPU-1b2c...".
std::string subject_of(const Place& place);

/// The hosts of some places, each once and in their order.
Names hosts_of(const Places& places);

bool any_failed(const Verdicts& verdicts);
/// A verdict on one line, as "rule: subject: message".
std::string line_of(const Verdict& verdict);
/// A line for each test that did not pass, and the totals.
std::string verdicts_text(const Verdicts& verdicts);
/// A table with one row for each verdict.
dataset::Table verdict_table(const Verdicts& verdicts);
std::string junit_xml(const Verdicts& verdicts);

}  // namespace assay::check
