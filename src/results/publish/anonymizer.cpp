#include "results/publish/anonymizer.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <regex>

#include "formats/text.hpp"
#include "record/keys.hpp"
#include "record/safe_text.hpp"
#include "results/publish/published_fields.hpp"

namespace assay {
namespace {

using Kind = FieldRule::Kind;

/// Whether the prefix of an imported log's lines names a host, and not a rank.
bool is_host_prefix(const std::string& origin) {
  return !origin.starts_with('[') && origin.find_first_not_of("0123456789") != origin.npos;
}

/// The host of a link's end, which is written "host", "host:gpu2" or "host:rank1". An imported end
/// such as "rank 1" has no host.
std::string host_of_endpoint(const std::string& endpoint) {
  return endpoint.starts_with("rank ") ? "" : endpoint.substr(0, endpoint.rfind(':'));
}

void collect_names(const Json& value, const FieldRule& rule, const Json& parent,
                   MachineNames& found) {
  if (rule.kind == Kind::figure) return;
  if (value.is_structured()) {
    for (const auto& [key, inner] : value.items()) {
      const FieldRule* const inner_rule = value.is_array() ? &rule : rule.find(key);
      if (inner_rule != nullptr) collect_names(inner, *inner_rule, value, found);
    }
  }
  if (!value.is_string()) return;
  const std::string& text = value.get_ref<const std::string&>();
  if (rule.kind == Kind::host || (rule.kind == Kind::origin && is_host_prefix(text))) {
    found.hosts.push_back(text);
  } else if (rule.kind == Kind::endpoint) {
    found.hosts.push_back(host_of_endpoint(text));
  } else if (rule.kind == Kind::card ||
             (rule.kind == Kind::device && parent.contains("kind") && parent["kind"] == "gpu")) {
    found.gpus.push_back(text);
  }
}

/// The number of words before Assay's own in `run.command`. Only the record that a study writes for
/// a run that never began includes the launcher's words.
std::ptrdiff_t count_launcher_words(const Json& record) {
  if (record.contains("machine") || !keys::study.is_in(record) || is_from_another_program(record))
    return 0;
  const Json& command = record[keys::command.pointer()];
  const auto benchmark = std::find(command.rbegin(), command.rend(), keys::benchmark.of(record));
  return std::max<std::ptrdiff_t>(command.rend() - benchmark, 2) - 2;
}

std::string last_part_of_path(const std::string& path) {
  return std::filesystem::path(path).filename().string();
}

}  // namespace

MachineNames machine_names_in(const Json& record) {
  MachineNames found;
  // Hosts are numbered in the order in which the machine lists them.
  if (record.contains("machine")) {
    collect_names(record["machine"], *record_rules().find("machine"), record, found);
  }
  collect_names(record, record_rules(), record, found);
  return found;
}

/// Copies one record or one study file.
class Anonymizer::Copier {
 public:
  Copier(const Anonymizer& anonymizer, WithheldFields& withheld)
      : anonymizer_(anonymizer), aliases_(anonymizer.aliases_), withheld_(withheld) {}

  bool is_from_assay = false;
  bool is_study_file = false;
  bool has_public_arguments = false;
  std::set<std::string> public_variables;

  void add_variables_of(const std::string& study) {
    const auto found = anonymizer_.consent_.variables.find(study);
    if (found == anonymizer_.consent_.variables.end()) return;
    public_variables.insert(found->second.begin(), found->second.end());
  }

  Json copy_object(const Json& object, const FieldRule& rule, const std::string& field) {
    if (field.starts_with("study.")) has_public_arguments = object.value("public_arguments", false);
    Json copy = Json::object();
    for (const auto& [key, value] : object.items()) {
      const FieldRule* const inner = rule.find(key);
      const std::string prefix = field.empty() ? "" : field + '.';
      const bool is_renamed = inner != nullptr && !inner->record_field.empty();
      if (is_kept(is_renamed ? inner->record_field : prefix + key)) {
        copy[aliases_.applied_to(key)] = with_aliases(value);
        continue;
      }
      const std::string shown = rule.fields.contains(key) ? key : anonymizer_.name(key);
      const std::string name = is_renamed ? inner->record_field : prefix + shown;
      if (shown != key && is_withheld(shown)) withheld_.insert(name);
      if (auto kept = copy_field(value, inner, name, key)) copy[shown] = std::move(*kept);
    }
    return copy;
  }

  /// What is published of a string. `key` is the last key of `field`, before any anonymising.
  std::string copy_text(const std::string& text, Kind kind, const std::string& field,
                        const std::string& key) {
    if (text.empty() || is_withheld(text)) return text;
    if (kind != Kind::label && kind != Kind::mark && is_published_file(text)) return text;
    if (kind == Kind::file && is_path_in_the_deposit(text)) return text;
    const std::optional<std::string> shown = shown_text(text, kind, key);
    if (shown) return *shown;
    withheld_.insert(field);
    if (kind == Kind::mark) return withheld_mark;
    if (kind == Kind::file && is_plain_name(aliases_.applied_to(last_part_of_path(text)))) {
      return aliases_.applied_to(last_part_of_path(text));
    }
    const std::string words = kind == Kind::software ? known_software(text) : "";
    return words + (words.empty() ? "" : " ") + label(text);
  }

 private:
  std::optional<Json> copy_field(const Json& value, const FieldRule* rule, const std::string& field,
                                 const std::string& key) {
    if (rule != nullptr) {
      if (value.is_null()) return value;
      if (value.is_array() && rule->kind == Kind::command) return copy_command(value, field);
      if (value.is_array()) return copy_list(value, *rule, field, key);
      if (value.is_object() && rule->kind == Kind::object) return copy_object(value, *rule, field);
      if (value.is_object() && rule->kind == Kind::key_map) return copy_key_map(value, field);
      if (value.is_string() && rule->kind != Kind::figure && rule->kind != Kind::object) {
        return copy_text(value, rule->kind, field, key);
      }
      if (value.is_number() || value.is_boolean()) {
        // A study file may give a variable's value as a number.
        if (rule->kind != Kind::variable || is_public_variable(key, value.dump())) return value;
        return copy_text(value.dump(), rule->kind, field, key);
      }
    }
    withheld_.insert(field);
    return std::nullopt;
  }

  Json copy_list(const Json& list, const FieldRule& rule, const std::string& field,
                 const std::string& key) {
    Json copy = Json::array();
    for (const Json& item : list) {
      if (auto kept = copy_field(item, &rule, field, key)) copy.push_back(std::move(*kept));
    }
    return copy;
  }

  /// The text to publish, with aliases applied. Nothing if any part of the text must be withheld.
  std::optional<std::string> shown_text(const std::string& original, Kind kind,
                                        const std::string& key) const {
    static const std::regex digest("[0-9a-f]{1,64}[a-z]?(-dirty)?|0x[0-9a-f]{1,16}");
    static const std::regex rank(R"(\[?[\d,]{1,20}\]?|(:gpu|:rank|rank )\d{1,9}|)");
    const auto only_if = [](bool is_safe, const std::string& text) {
      return is_safe ? std::optional(text) : std::nullopt;
    };
    const auto matches_form = [](const std::regex& form, const std::string& text) {
      return text.size() < 80 && std::regex_match(text, form);
    };
    if (kind == Kind::choice) return only_if(is_plain_value(original), original);
    if (kind == Kind::host || kind == Kind::card) return aliases_.of(original);
    const std::string text = aliases_.applied_to(original);
    switch (kind) {
      case Kind::hash:
        return only_if(matches_form(digest, original), original);
      case Kind::name:
      case Kind::file:
        return only_if(is_plain_name(text), text);
      case Kind::value:
      case Kind::device:
        return only_if(is_plain_value(text) && !names_a_credential(key), text);
      case Kind::prose:
        return only_if(is_from_assay ? is_plain_name(text) : is_plain_value(text), text);
      case Kind::software:
        return only_if(known_software(original) == text, text);
      case Kind::variable:
        return only_if(is_public_variable(key, original) && names_no_place(text), text);
      case Kind::job: {
        // PBS appends its server's name to a number, and Flux writes a number in base 58.
        static const std::regex id("\\d{1,20}|\u0192[1-9A-HJ-NP-Za-km-z]{1,11}");
        const std::string number = original.substr(0, original.find('.'));
        return only_if(matches_form(id, number), number);
      }
      case Kind::pointer: {
        std::string parts = text;
        std::ranges::replace(parts, '/', ' ');
        return only_if(is_plain_name(parts), text);
      }
      case Kind::endpoint: {
        const std::string host = host_of_endpoint(original);
        const std::string rest = original.substr(host.size());
        return only_if(matches_form(rank, rest), (host.empty() ? "" : aliases_.of(host)) + rest);
      }
      case Kind::origin: {
        if (is_host_prefix(original)) return aliases_.of(original);
        // Open MPI 5 puts the launching host before the rank.
        const std::size_t at = original.rfind('@');
        const std::string rest = at == original.npos ? original : "[" + original.substr(at + 1);
        return only_if(matches_form(rank, rest), rest);
      }
      default:
        return std::nullopt;
    }
  }

  Json copy_command(std::vector<std::string> command, const std::string& field) {
    if (command.empty()) return command;
    command[0] = copy_text(command[0], Kind::file, field, "");
    const bool is_assay = is_from_assay && field == "run.command";
    return filter_arguments(
        command, [&](const std::string& option, const std::string& value, bool is_credential) {
          std::string text = aliases_.applied_to(value);
          const bool is_a_setting = option != "--tag" && option != "--output" && option != "--dat";
          const bool is_public = has_public_arguments || is_tuning_setting(option, value);
          if (!is_credential && is_assay && is_a_setting && is_plain_value(value) &&
              (text == value || option == "--backend")) {
            return value;
          }
          if (!is_credential && is_public && names_no_place(text)) return text;
          if (!is_credential && is_published_file(value)) return value;
          if (!is_credential && has_public_arguments && names_only_the_deposit(value)) return value;
          std::string file = is_credential || is_assay ? "" : plain_file_name(value);
          if (file.empty() || file != value) withheld_.insert(field);
          if (!file.empty() && aliases_.applied_to(file) == file) return file;
          return is_assay ? withheld_mark : label(value);
        });
  }

  Json copy_key_map(const Json& map, const std::string& field) {
    Json copy = Json::object();
    for (const auto& [target, source] : map.items()) {
      const FieldRule* rule = &record_rules();
      std::string shown;
      for (const std::string& key : keys_of_field(target)) {
        shown += (shown.empty() ? "" : ".") + anonymizer_.name(key);
        if (rule != nullptr) rule = rule->find(key);
      }
      copy[shown] = copy_source(source, rule, field, target.substr(target.rfind('.') + 1));
    }
    return copy;
  }

  /// Copies one source of an import map. `rule` and `key` belong to the record field that the
  /// source fills.
  Json copy_source(const Json& source, const FieldRule* rule, const std::string& field,
                   const std::string& key) {
    if (source.is_string()) {
      const std::string pointer = copy_text(source, Kind::pointer, field, key);
      return is_withheld(pointer) ? '/' + pointer : pointer;
    }
    if (!source.is_structured()) return source;
    Json copy = source.is_array() ? Json::array() : Json::object();
    for (const auto& [name, part] : source.items()) {
      if (source.is_array()) {
        copy.push_back(copy_source(part, rule, field, key));
      } else if (name == "value") {
        copy[name] = copy_field(part, rule, field, key).value_or(withheld_mark);
      } else if (name == "pointer" || name == "scale") {
        copy[name] = copy_source(part, rule, field, key);
      }
    }
    return copy;
  }

  Json with_aliases(Json value) const {
    if (value.is_string()) return aliases_.applied_to(value);
    if (!value.is_structured()) return value;
    for (Json& inner : value) inner = with_aliases(inner);
    return value;
  }

  /// Whether a word of a study file names a file that goes out with it, or a folder of such files.
  bool is_published_file(const std::string& word) const {
    const std::set<std::string>& files = anonymizer_.consent_.files;
    if (!is_study_file || files.empty() || word.empty() || word.find("..") != word.npos)
      return false;
    const std::filesystem::path path = std::filesystem::path(word).lexically_normal();
    const std::string folder = path / "";
    const auto next = files.lower_bound(folder);
    return files.contains(path) || (next != files.end() && next->starts_with(folder));
  }

  /// A study that goes out with its files needs its relative paths, such as that of the executable
  /// which its build makes. Each part of such a path must be a plain name.
  bool is_path_in_the_deposit(const std::string& word) const {
    if (!is_study_file || anonymizer_.consent_.files.empty()) return false;
    if (word.find_first_of("/-~$") == 0 || aliases_.applied_to(word) != word) return false;
    return std::ranges::all_of(words_of(word, "/"), [](std::string_view part) {
      return part != ".." && is_plain_name(part);
    });
  }

  /// Whether an argument, which may be a line for a shell, names no place outside the deposit.
  bool names_only_the_deposit(const std::string& argument) const {
    if (!is_study_file || aliases_.applied_to(argument) != argument) return false;
    return std::ranges::all_of(words_of(argument, " \t\n=,;&|<>()'\""), [&](std::string_view part) {
      const std::string word(part);
      return names_no_place(word) || is_published_file(word) || is_path_in_the_deposit(word);
    });
  }

  bool is_kept(const std::string& field) const {
    return anonymizer_.consent_.fields.contains(field);
  }
  bool is_public_variable(const std::string& name, const std::string& value) const {
    return is_tuning_setting(name, value) || public_variables.contains(name);
  }
  std::string known_software(const std::string& text) const {
    return software_words(aliases_.applied_to(text), is_from_assay);
  }
  std::string label(const std::string& text) const {
    return withheld_label(anonymizer_.key_, text);
  }

  const Anonymizer& anonymizer_;
  const Aliases& aliases_;
  WithheldFields& withheld_;
};

Anonymizer::Anonymizer(Aliases aliases, Consent consent, std::string key)
    : aliases_(std::move(aliases)), consent_(std::move(consent)), key_(std::move(key)) {}

Json Anonymizer::record(const Json& original, WithheldFields& withheld) const {
  Copier copier(*this, withheld);
  // A study may run another build of Assay as an external program. The user wrote that command.
  copier.is_from_assay =
      !is_from_another_program(original) && !original["implementation"].contains("command");
  copier.has_public_arguments = keys::public_arguments.value_or(original, false);
  const std::vector<std::string> listed = keys::public_variables.value_or(original, {});
  copier.public_variables = {listed.begin(), listed.end()};
  copier.add_variables_of(keys::study.value_or(original, ""));
  const std::ptrdiff_t launcher_words = count_launcher_words(original);
  if (launcher_words == 0) return copier.copy_object(original, record_rules(), "");
  Json shorter = original;
  Json& command = shorter[keys::command.pointer()];
  command.erase(command.begin(), command.begin() + launcher_words);
  return copier.copy_object(shorter, record_rules(), "");
}

Json Anonymizer::study_file(const Json& original, WithheldFields& withheld) const {
  Copier copier(*this, withheld);
  copier.is_study_file = true;
  copier.add_variables_of(original["name"]);
  Json file = original;
  file.erase("$schema");
  return copier.copy_object(file, study_file_rules(), "study");
}

std::string Anonymizer::text_at(const std::vector<std::string>& path,
                                const std::string& text) const {
  const FieldRule* rule = &record_rules();
  for (const std::string& key : path) rule = rule != nullptr ? rule->find(key) : nullptr;
  if (rule == nullptr || rule->kind == Kind::object) return aliases_.of(text);
  WithheldFields ignored;
  Copier copier(*this, ignored);
  for (const auto& [study, variables] : consent_.variables) copier.add_variables_of(study);
  return copier.copy_text(text, rule->kind == Kind::figure ? Kind::choice : rule->kind, "",
                          path.back());
}

std::string Anonymizer::sentence(const std::string& text, const std::string& field,
                                 WithheldFields& withheld) const {
  std::string aliased = aliases_.applied_to(text);
  if (consent_.fields.contains(field)) return aliased;
  std::string shown;
  // Anything that follows a word such as "password" may be the password.
  bool is_secret = false;
  for (const std::string_view word : words_of(aliased, " ")) {
    const bool announces = names_a_credential(word);
    const bool is_safe =
        !is_secret && is_plain_name(word) && !(announces && word.find_first_of("=:") != word.npos);
    if (!is_safe) withheld.insert(field);
    shown += (shown.empty() ? "" : " ") + (is_safe ? std::string(word) : withheld_mark);
    is_secret = is_secret || announces;
  }
  return shown;
}

std::string Anonymizer::name(const std::string& text) const {
  const std::string shown = aliases_.applied_to(text);
  return is_plain_name(shown) ? shown : withheld_label(key_, text);
}

}  // namespace assay
