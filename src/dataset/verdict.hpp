#pragma once

#include <string>
#include <vector>

namespace assay::dataset {

/// The outcome of one test of `assay check`.
struct Verdict {
  enum class Status { passed, failed, skipped };

  /// "runs", "study", "outliers", or a limit's name.
  std::string rule;
  /// A file, a host or a GPU.
  std::string subject;
  Status status;
  std::string message;
};

using Verdicts = std::vector<Verdict>;

inline Verdict::Status passed_if(bool condition) {
  return condition ? Verdict::Status::passed : Verdict::Status::failed;
}

/// A line for each test that did not pass, and the totals.
std::string verdicts_text(const Verdicts& verdicts);
std::string junit_xml(const Verdicts& verdicts);

}  // namespace assay::dataset
