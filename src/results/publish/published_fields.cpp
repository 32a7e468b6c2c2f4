#include "results/publish/published_fields.hpp"

#include <deque>
#include <ranges>

namespace assay {
namespace {

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) {
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

FieldRule::Kind kind_named(const std::string& word) {
  using enum FieldRule::Kind;
  static const std::map<std::string, FieldRule::Kind> kinds = {
      {"figure", figure}, {"choice", choice},     {"hash", hash},         {"value", value},
      {"prose", prose},   {"software", software}, {"variable", variable}, {"command", command},
      {"file", file},     {"pointer", pointer},   {"key_map", key_map},   {"host", host},
      {"card", card},     {"endpoint", endpoint}, {"device", device},     {"origin", origin},
      {"label", label},   {"mark", mark},         {"name", name},         {"job", job}};
  return kinds.at(word);
}

class FieldList {
 public:
  const FieldRule& section(const std::string& name) const { return *sections_.at(name); }

  FieldList() : list_(Json::parse(published_fields_text(), nullptr, true, true)) {
    for (const char* name : {"record", "study"}) read_section(name);
  }

 private:
  /// Registers a section before reading its fields, because a section may refer to itself.
  const FieldRule* read_section(const std::string& name) {
    if (sections_.contains(name)) return sections_.at(name);
    FieldRule& rule = rules_.emplace_back();
    sections_[name] = &rule;
    read_fields(list_.at(name), rule);
    return &rule;
  }

  void read_fields(const Json& object, FieldRule& rule) {
    for (const auto& [keys, entry] : object.items()) {
      const FieldRule* const inner = read_rule(entry);
      for (const std::string& key : split_at(keys, ' ')) rule.fields[key] = inner;
    }
  }

  const FieldRule* read_rule(const Json& entry) {
    const std::string text = entry.is_string() ? entry.get<std::string>() : "";
    if (text.starts_with('@')) return read_section(text);
    FieldRule& rule = rules_.emplace_back();
    if (entry.is_object()) {
      read_fields(entry, rule);
    } else if (text.starts_with('=')) {
      const FieldRule* same = sections_.at("record");
      for (const std::string& key : keys_of_field(text.substr(1))) same = same->fields.at(key);
      rule = {same->kind, same->fields, text.substr(1)};
    } else {
      rule.kind = kind_named(text);
    }
    return &rule;
  }

  Json list_;
  std::deque<FieldRule> rules_;
  std::map<std::string, const FieldRule*> sections_;
};

const FieldList& field_list() {
  static const FieldList list;
  return list;
}

}  // namespace

const FieldRule* FieldRule::find(std::string_view key) const {
  auto found = fields.find(key);
  if (found == fields.end()) found = fields.find("*");
  return found != fields.end() ? found->second : nullptr;
}

const FieldRule& record_rules() { return field_list().section("record"); }
const FieldRule& study_file_rules() { return field_list().section("study"); }

std::vector<std::string> keys_of_field(std::string_view field) { return split_at(field, '.'); }

}  // namespace assay
