#pragma once

#include <map>
#include <optional>
#include <string>

#include "record/record.hpp"
#include "study/spec/command_template.hpp"

namespace assay {
/// configs/schedulers.json, as built in.
const char* schedulers_text();
}  // namespace assay

namespace assay::study {

// schemas/site.schema.json describes the members of both types. An empty member was not given.

using TemplateSettings = std::map<std::string, std::string>;

struct Scheduler {
  std::string title = "The scheduler";
  std::string launcher = "auto";
  TemplateSettings settings;

  CommandTemplate directives;
  bool exclusive_by_cores = false;
  CommandTemplate submit;
  bool script_redirects = true;
  std::string submitted = R"(^(\S+)$)";
  std::string bad_host;

  CommandTemplate query;
  std::string entry = "\n";
  std::string listed_id;
  std::string ended;
  std::string no_jobs;
  CommandTemplate cancel;

  std::string id_variable;
  std::string job_variable;
  std::string hosts_variable;
  std::string nodes_variable;
  CommandTemplate list_hosts;
  std::string down;
  CommandTemplate time_left;
  std::string expired;

  std::string cluster;
  std::string cluster_variable;
  std::string cluster_option;
  std::string memory_option;
  std::string ambiguous_time;
  Words neutral_options;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    Scheduler, title, launcher, settings, directives, exclusive_by_cores, submit, script_redirects,
    submitted, bad_host, query, entry, listed_id, ended, no_jobs, cancel, id_variable, job_variable,
    hosts_variable, nodes_variable, list_hosts, down, time_left, expired, cluster, cluster_variable,
    cluster_option, memory_option, ambiguous_time, neutral_options)

struct Launcher {
  CommandTemplate command;
  CommandTemplate cancel;
  TemplateSettings settings;
  std::string scheduler;
  bool starts_here = false;
  std::string special_characters;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Launcher, command, cancel, settings, scheduler,
                                                starts_here, special_characters)

/// The definitions that Assay ships, by name. A launcher whose options depend on the MPI library
/// has the name "LAUNCHER/MPI".
const std::map<std::string, Scheduler>& shipped_schedulers();
const std::map<std::string, Launcher>& shipped_launchers();

/// Both apply a site file's changes to a definition, and check the result. They throw SettingError.
/// A launcher may also change the settings of the site's scheduler.
Scheduler changed_scheduler(const Scheduler& base, const Json& changes);
Launcher changed_launcher(const Launcher& base, const Json& changes, const Scheduler& scheduler);

/// For each line of the text in which a definition's regular expression is found: the text of its
/// first group, or else of the match. An empty expression is found nowhere.
Words matches_in_lines(const std::string& expression, const std::string& text);

}  // namespace assay::study
