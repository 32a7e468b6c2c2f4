#include "base/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace assay {
namespace {

/// Levenshtein's distance, but the right letters in a wrong order are one slip.
std::size_t edits(const std::string& from, const std::string& to) {
  if (from != to && std::ranges::is_permutation(from, to)) return 1;
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(const std::string& word, const std::vector<std::string>& known) {
  const auto nearest = std::min_element(
      known.begin(), known.end(),
      [&](const std::string& a, const std::string& b) { return edits(word, a) < edits(word, b); });
  return nearest == known.end() ? "" : "; did you mean '" + *nearest + "'?";
}

}  // namespace assay
