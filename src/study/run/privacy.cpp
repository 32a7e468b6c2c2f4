#include "study/run/privacy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "record/keys.hpp"
#include "record/private_label.hpp"
#include "record/safe_text.hpp"
#include "study/plan/conditions.hpp"
#include "study/run/launch.hpp"
#include "study/spec/private_texts.hpp"

namespace assay::study {
namespace {

/// Shorter texts are too often a part of other words to be replaced in messages.
constexpr std::size_t min_secret_bytes = 6;

nlohmann::json provenance_of(const Site& site, const Point& point, const Labeller& label) {
  nlohmann::json provenance = {{"run", nlohmann::json::object()}};
  nlohmann::json& run = provenance["run"];
  for (const auto& [name, value] : variables_of(site, point)) {
    run["environment"][name] = point.may_show(name, value) ? value : label(value);
    if (point.public_variables.contains(name)) run["public_variables"].push_back(name);
  }
  for (const nlohmann::json settings = scoring_settings(site, point);
       const auto& [key, value] : settings.items()) {
    const std::string text =
        value.is_array() ? fmt::format("{}", fmt::join(value.get<Words>(), " ")) : "";
    run["site"][key] = !value.is_array()  ? value
                       : key == "modules" ? nlohmann::json(text)
                                          : nlohmann::json(label(text));
  }
  if (!point.is_external()) return provenance;
  if (!point.variables.empty()) run["variables"] = point.variables;
  const Program& program = point.program;
  const Words shown = labelled_command(program.command, program.public_arguments, label);
  provenance["implementation"]["command"] = shown;
  if (!program.version.empty()) provenance["implementation"]["version"] = program.version;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    run["command"].push_back(shown[i] == program.command[i] ? program.words[i] : shown[i]);
  }
  if (program.public_arguments) run["public_arguments"] = true;
  return provenance;
}

/// The words of the site's lines of Bash and of its options, apart from their first, that are not
/// known to be safe. A launcher's error message or `set -x` may repeat them.
std::set<std::string> private_site_words(const Site& site) {
  std::set<std::string> found;
  const auto note = [&](const std::string& text) { return *found.insert(text).first; };
  for (Words words : {site.launcher_options, site.batch.options, site.batch.gpu_options,
                      site.scheduler_words, site.launcher_words}) {
    words.insert(words.begin(), "");
    labelled_command(words, false, note);
  }
  for (std::string line : site.setup) {
    std::erase_if(line, [](char c) { return c == '"' || c == '\'' || c == ';'; });
    std::istringstream stream(line);
    labelled_command({std::istream_iterator<std::string>(stream), {}}, false, note);
  }
  return found;
}

/// The longest texts go first, as one may contain another.
void replace_texts(Json& value, const std::vector<std::pair<std::string, std::string>>& labels) {
  if (value.is_structured()) {
    for (Json& inner : value) replace_texts(inner, labels);
  }
  if (!value.is_string()) return;
  auto& text = value.get_ref<std::string&>();
  for (const auto& [secret, label] : labels) {
    for (std::size_t at = 0; (at = text.find(secret, at)) != text.npos; at += label.size()) {
      text.replace(at, secret.size(), label);
    }
  }
}

}  // namespace

void add_provenance(Study& study) {
  const auto label = [&](const std::string& text) {
    if (text.empty() || is_withheld(text)) return text;
    if (study.labels.contains(text)) return study.labels.at(text);
    return study.labels[text] = private_label(text);
  };
  for (Point& point : study.points) {
    if (point.provenance.is_null()) point.provenance = provenance_of(study.site, point, label);
  }
}

void stamp_record(Json& record, const Study& study, const Point& point) {
  // A program cannot decide for itself what is public.
  for (const char* key :
       {"environment", "variables", "site", "public_variables", "public_arguments"}) {
    record["run"].erase(key);
  }
  record.update(Json(point.provenance), true);

  std::map<std::string, std::string> labels = study.labels;
  for (const std::string& word : private_site_words(study.site))
    labels.emplace(word, withheld_mark);
  std::erase_if(labels, [](const auto& entry) { return entry.first.size() < min_secret_bytes; });
  std::vector<std::pair<std::string, std::string>> longest_first(labels.begin(), labels.end());
  std::ranges::sort(longest_first, std::greater(),
                    [](const auto& entry) { return entry.first.size(); });
  std::vector places = {keys::message.pointer(), keys::warnings.pointer(),
                        "/run/log_tail"_json_pointer};
  if (is_from_another_program(record)) {
    places.insert(places.end(),
                  {keys::version.pointer(), keys::compiler.pointer(), keys::libraries.pointer(),
                   keys::variant.pointer(), "/implementation/commit"_json_pointer});
    // The study's own tags tell its points apart, and stay as the user wrote them.
    for (const auto& [name, value] : keys::tags.value_or(record, {})) {
      if (!point.tags.contains(name)) places.push_back(keys::tags.pointer() / name);
    }
  }
  for (const Json::json_pointer& place : places) {
    if (record.contains(place)) replace_texts(record[place], longest_first);
  }
  // The command of a run that never began has the launcher's options.
  if (point.is_external() || record.contains("machine")) return;
  const Site& site = study.site;
  Json& command = record["run"]["command"];
  const std::size_t own_words = program_command(site, point, "", "").size();
  for (std::size_t i = 0; i + own_words < command.size(); ++i) {
    const auto is_among = [&](const Words& options) {
      return std::ranges::count(options, command[i].get<std::string>()) > 0;
    };
    const bool is_from_a_definition = !site.launcher_words.empty() || !site.scheduler_words.empty();
    if (is_from_a_definition || is_among(site.launcher_options) || is_among(site.batch.options) ||
        is_among(site.batch.gpu_options)) {
      command[i] = withheld_mark;
    }
  }
}

void add_study_facts(const Study& study, dataset::StudyFacts& facts) {
  std::set<std::string>& variables = facts.consent.variables[study.name];
  variables.insert(study.site.public_variables.begin(), study.site.public_variables.end());
  if (!study.text.empty()) variables.merge(public_variables_of(Json::parse(study.text)));
  std::ranges::copy(study.site.hosts, std::back_inserter(facts.hosts));
  if (!study.site.batch.account.empty()) facts.accounts.push_back(study.site.batch.account);
}

}  // namespace assay::study
