#include "study/spec/command_template.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.hpp"

namespace assay::study {
namespace {

/// Reads the words of a template from left to right, and fills them in as it goes.
class TemplateFiller {
 public:
  explicit TemplateFiller(const TemplateValues& values) : values_(values) {}

  Words fill(const CommandTemplate& command) {
    Words words;
    for (const CommandTemplate& item : command) {
      std::vector<Words> group;
      for (const std::string& word : item.is_array() ? item.get<Words>() : Words{item}) {
        word_ = rest_ = word;
        group.push_back(read_until(""));
      }
      for (std::size_t copy = 0; copy < copies_of(group); ++copy) {
        for (const Words& texts : group) words.push_back(texts[copy % texts.size()]);
      }
    }
    return words;
  }

  const std::set<std::string>& names() const { return names_; }

 private:
  /// A sequence is written as often as its longest member, but not at all if a member is empty.
  static std::size_t copies_of(const std::vector<Words>& members) {
    std::size_t copies = 1;
    for (const Words& texts : members) {
      if (texts.empty()) return 0;
      copies = std::max(copies, texts.size());
    }
    return copies;
  }

  /// Reads up to one of the characters in `ends`, or to the end of the word.
  Words read_until(std::string_view ends) {
    std::vector<Words> pieces;
    while (!rest_.empty() && ends.find(rest_.front()) == ends.npos) pieces.push_back(read_piece());
    Words copies(copies_of(pieces));
    for (std::size_t copy = 0; copy < copies.size(); ++copy) {
      for (const Words& texts : pieces) copies[copy] += texts[copy % texts.size()];
    }
    return copies;
  }

  Words read_piece() {
    if (skip('<')) return read_part();
    if (skip('{')) return read_placeholder();
    skip('\\');
    const std::string_view text = rest_.substr(0, rest_.find_first_of("<>{|\\", 1));
    rest_.remove_prefix(text.size());
    return {std::string(text)};
  }

  Words read_part() {
    const Words copies = read_until("|>");
    const bool is_list = skip('|');
    const std::string separator = fmt::format("{}", fmt::join(read_until(">"), ""));
    if (!skip('>')) throw unclosed('<');
    if (is_list && copies.empty()) return {};
    return {fmt::format("{}", fmt::join(copies, separator))};
  }

  Words read_placeholder() {
    const bool needs_none = skip('!');
    const bool is_condition = needs_none || skip('?');
    const std::string name(rest_.substr(0, rest_.find('}')));
    rest_.remove_prefix(name.size());
    if (!skip('}')) throw unclosed('{');
    names_.insert(name);
    const auto found = values_.find(name);
    const bool has_value = found != values_.end() && !found->second.empty();
    if (is_condition) return has_value != needs_none ? Words{""} : Words();
    return has_value ? found->second : Words();
  }

  bool skip(char letter) {
    const bool is_next = rest_.starts_with(letter);
    if (is_next) rest_.remove_prefix(1);
    return is_next;
  }

  InputError unclosed(char letter) const {
    return InputError(
        fmt::format("'{}' has a '{}' that is not closed: put a backslash before one that is text",
                    word_, letter));
  }

  const TemplateValues& values_;
  std::string_view word_;
  std::string_view rest_;
  std::set<std::string> names_;
};

}  // namespace

Words filled_command(const CommandTemplate& command, const TemplateValues& values) {
  return TemplateFiller(values).fill(command);
}

std::set<std::string> placeholders_of(const CommandTemplate& command) {
  const TemplateValues none;
  TemplateFiller filler(none);
  filler.fill(command);
  return filler.names();
}

}  // namespace assay::study
