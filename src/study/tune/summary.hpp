#pragma once

#include "study/tune/search.hpp"

namespace assay::tune {

/// A search's result, and what came of it.
struct Summary {
  Result result;
  double budget_s = 0;
  double spent_s = 0;
  int runs = 0;
  /// The records that the report shows.
  std::vector<std::string> records;
  /// The winning command with its launcher, as words and as a line of Bash.
  std::vector<std::string> command;
  std::string command_line;
  /// The paths of the files that were written. A benchmark may have no input file.
  std::string script;
  std::string input_file;

  /// Whether any run gave a wrong answer.
  bool has_wrong_answer() const;
  std::string text() const;
  Json json() const;
};

}  // namespace assay::tune
