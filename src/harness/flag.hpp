#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace assay {

/// One of a benchmark's own flags.
struct Flag {
  /// Without the dashes.
  std::string name;
  /// Where its value goes. What is there already is the default. A bool takes no value.
  std::variant<bool*, int*, double*, std::string*, std::optional<int>*, std::optional<double>*,
               std::optional<std::string>*>
      target;
  std::string help;
  /// For the help. A study finds a "FILE" beside its own.
  std::string value_name;
  std::vector<std::string> choices;
  /// What it means without a value, if it may have none.
  std::string bare_value;
  std::optional<std::array<int, 2>> range;
  /// Earlier flags that cannot be given with it.
  std::vector<std::string> excludes;
};

/// The value of an enum whose names are listed in its order. `name` must be among them.
template <class Enum, class Names>
Enum enum_named(const Names& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace assay
