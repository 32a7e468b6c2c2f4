#include "study/spec/scheduler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <regex>
#include <sstream>

#include "record/settings_file.hpp"

namespace assay::study {
namespace {

using PlaceholderNames = std::set<std::string>;

template <class Definition>
std::map<std::string, Definition> shipped_definitions(const char* kind) {
  return nlohmann::json::parse(schedulers_text(), nullptr, true, true).at(kind);
}

PlaceholderNames names_of_both(PlaceholderNames names, PlaceholderNames more) {
  names.merge(more);
  return names;
}

/// The placeholders that run/launch.cpp fills in for a point.
PlaceholderNames point_placeholders(PlaceholderNames more) {
  return names_of_both(
      {"nodes", "ranks", "ranks_per_node", "threads", "cores", "total_cores", "parallel", "gpus",
       "gpu_type", "host", "account", "partition", "exclusive", "all_memory", "option"},
      std::move(more));
}

/// The placeholders of a command that may ask the scheduler for nodes.
PlaceholderNames request_placeholders(PlaceholderNames more) {
  return names_of_both(
      point_placeholders({"directive", "time", "minutes", "seconds", "soft_seconds", "hms"}),
      std::move(more));
}

/// Checks the keys of one definition in a site file.
class DefinitionCheck {
 public:
  DefinitionCheck(const char* key, const nlohmann::json& base, const Json& changes)
      : key_(key), changes_(changes), definition_(base) {
    definition_.merge_patch(nlohmann::json(changes));
  }

  const nlohmann::json& definition() const { return definition_; }

  void require(const char* name) const {
    if (!is_given(name)) throw error(name, fmt::format("'{}' needs the key '{}'", key_, name));
  }

  /// A command and the expression that reads its output come together.
  void require_both(const char* command, const char* expression) const {
    if (is_given(command)) require(expression);
    if (is_given(expression)) require(command);
  }

  /// Returns the command's placeholders, which must be among those known or the settings.
  PlaceholderNames command(const char* name, PlaceholderNames known) {
    for (const auto& [setting, value] : definition_["settings"].items()) known.insert(setting);
    PlaceholderNames names =
        about({key_, name}, [&] { return placeholders_of(definition_[name]); });
    for (const std::string& placeholder : names) {
      if (known.contains(placeholder)) continue;
      throw error(name, fmt::format("'{}' has no placeholder {{{}}}; it has {}", name, placeholder,
                                    fmt::join(known, ", ")));
    }
    used_.insert(names.begin(), names.end());
    return names;
  }

  void expression(const char* name) const {
    try {
      static_cast<void>(std::regex(definition_[name].get<std::string>()));
    } catch (const std::regex_error& cause) {
      throw error(name, fmt::format("'{}' is no regular expression: {}", name, cause.what()));
    }
  }

  /// A misspelt setting would otherwise be ignored.
  void require_used_settings(const TemplateSettings& used_elsewhere = {}) const {
    for (const Json given = changes_.value("settings", Json::object());
         const auto& [name, value] : given.items()) {
      if (used_.contains(name) || used_elsewhere.contains(name)) continue;
      throw SettingError({key_, "settings", name},
                         fmt::format("no command of '{}' has the placeholder {{{}}}", key_, name));
    }
  }

  SettingError error(const char* name, const std::string& message) const {
    return {{key_, name}, message};
  }

 private:
  bool is_given(const char* name) const {
    const nlohmann::json& value = definition_[name];
    return value.is_string() ? !value.get<std::string>().empty() : !value.empty();
  }

  std::string key_;
  const Json& changes_;
  nlohmann::json definition_;
  PlaceholderNames used_;
};

}  // namespace

const std::map<std::string, Scheduler>& shipped_schedulers() {
  static const auto schedulers = shipped_definitions<Scheduler>("schedulers");
  return schedulers;
}

const std::map<std::string, Launcher>& shipped_launchers() {
  static const auto launchers = shipped_definitions<Launcher>("launchers");
  return launchers;
}

Scheduler changed_scheduler(const Scheduler& base, const Json& changes) {
  DefinitionCheck check("scheduler_definition", base, changes);
  for (const char* name : {"submit", "query", "cancel"}) check.require(name);
  check.require_both("list_hosts", "down");
  check.require_both("time_left", "expired");
  check.command("directives", point_placeholders({}));
  const PlaceholderNames submit = check.command(
      "submit", request_placeholders({"name", "token", "script", "log", "slurm_log", "test"}));
  if (!submit.contains("directive")) {
    throw check.error("submit", "'submit' needs the word {directive}, for directives and options");
  }
  check.command("query", {"name", "cluster"});
  check.command("cancel", {"name", "cluster", "id"});
  for (const char* name : {"list_hosts", "time_left"}) check.command(name, {"id"});
  for (const char* name : {"submitted", "bad_host", "listed_id", "ended", "no_jobs", "down",
                           "expired", "cluster", "memory_option", "ambiguous_time"}) {
    check.expression(name);
  }
  check.require_used_settings();
  return check.definition();
}

Launcher changed_launcher(const Launcher& base, const Json& changes, const Scheduler& scheduler) {
  DefinitionCheck check("launcher_definition", base, changes);
  check.require("command");
  for (const char* name : {"command", "cancel"}) {
    check.command(name, request_placeholders({"bind", "variable", "root", "in_job", "point"}));
  }
  check.require_used_settings(scheduler.settings);
  return check.definition();
}

Words matches_in_lines(const std::string& expression, const std::string& text) {
  Words found;
  if (expression.empty()) return found;
  // std::regex recurses for each character of a match, so a very long line would end the process.
  constexpr std::size_t max_line_bytes = 8192;
  const std::regex pattern(expression);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    line.resize(std::min(line.find_last_not_of(" \t\r") + 1, max_line_bytes));
    if (std::smatch match; std::regex_search(line, match, pattern)) {
      found.push_back(match[match.size() > 1 ? 1 : 0]);
    }
  }
  return found;
}

}  // namespace assay::study
