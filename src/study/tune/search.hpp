#pragma once

#include "base/statistics.hpp"
#include "study/tune/evaluator.hpp"

// The search of `assay tune`. Its decisions follow from the outcomes alone, so a search that is
// given the same outcomes again asks for the same runs. That is how it resumes.

namespace assay::tune {

struct Finalist {
  /// Every searched setting is spelt out, even where it is the default.
  Candidate candidate;
  /// The scores of the confirmation alone. Those of the search favour whichever was lucky.
  std::vector<double> scores;
  Json record;  ///< One of the finalist's runs that passed.
  /// Against the default. The confidence is 95% for all finalists together.
  Ratio ratio = Ratio::around(std::nan(""), 0);
};

/// A candidate that may not win, whatever its score.
struct Rejection {
  Candidate candidate;
  std::string reason;
  bool is_wrong_answer = false;
};

enum class Verdict {
  improved,       ///< A finalist beats the default beyond the noise.
  default_stays,  ///< The rivals were compared with the default, and none beats it.
  unconfirmed,    ///< The budget was too small for a comparison.
  no_rival,       ///< There was no other candidate, or all others were rejected.
};

struct Result {
  Verdict verdict = Verdict::unconfirmed;
  /// The default comes first.
  std::vector<Finalist> finalists;
  std::size_t winner = 0;
  /// The winner, with the default size if the benchmark's rules forbid the size that was measured.
  Candidate recommended;
  std::vector<Rejection> rejections;
  /// If the budget allowed only a reduced size: the predicted budget for the default size, else 0.
  double full_size_budget_s = 0;
  /// Whether the confirmation's runs were on different sets of nodes.
  bool has_mixed_hosts = false;
};

/// The experiment of the search's first run.
const char* first_experiment(const Task& task);

/// Throws Error if the default itself does not pass, or does not finish within the budget.
Result search(const Task& task, Evaluator& evaluator);

}  // namespace assay::tune
