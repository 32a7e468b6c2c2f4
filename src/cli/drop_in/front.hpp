#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace assay::cli {

/// A command line of another program, sorted out.
struct Given {
  /// By the flags' names. A switch's value is empty.
  std::map<std::string, std::string> flags;
  Arguments positional;

  bool has(const std::string& flag) const { return flags.contains(flag); }
  std::string value(const std::string& flag, const std::string& otherwise = {}) const {
    return has(flag) ? flags.at(flag) : otherwise;
  }
};

/// Another program's command line, over one of Assay's commands.
struct Front {
  std::string command;
  std::string usage;
  /// The original's flags that take a value, and that take none.
  Arguments options;
  Arguments switches;
  /// Those that only tune the original.
  Arguments idle_options;
  Arguments idle_switches;
  /// Gives Assay's flags. Throws InputError for what would change the result, and is not supported.
  std::function<Arguments(const Given&)> translate;
  bool takes_positional = false;
};

/// By the programs' names.
const std::map<std::string, Front>& fronts();

/// The words after "assay" that do what the front was asked to, or none if that was for help.
/// Flags that the original lacks are Assay's own, and beat those that the front gives.
/// Throws InputError.
std::optional<Arguments> translate(const Front& front, const Arguments& arguments);

std::string help_text(const std::string& name, const Front& front);

}  // namespace assay::cli
