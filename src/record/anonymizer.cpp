#include "record/anonymizer.hpp"

#include <cctype>
#include <filesystem>
#include <functional>

namespace assay {
namespace {

/// Visits every text in a record that is the value of this key.
void for_values(Json& part, const std::string& key, const std::function<void(Json&)>& visit) {
  if (!part.is_structured()) return;
  if (part.contains(key) && part[key].is_string()) visit(part[key]);
  for (Json& child : part) for_values(child, key, visit);
}

void for_hosts(Json& record, const std::function<void(Json&)>& visit) {
  if (record.contains("/machine/hosts"_json_pointer)) {
    for (Json& host : record["machine"]["hosts"]) visit(host["name"]);
  }
  for (const auto& [key, part] : record.items()) {
    if (key != "run") for_values(part, "host", visit);
  }
}

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// A path may hold spaces, so nothing after its start is safe to keep.
std::string up_to_a_path(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) return text;
  return text.substr(0, text.find_last_of(" \n=", slash) + 1) + "...";
}

std::string file_name(const std::string& path) {
  return std::filesystem::path(path).filename().string();
}

}  // namespace

std::vector<std::string> hosts_in(Json record) {
  std::vector<std::string> hosts;
  for_hosts(record, [&](const Json& name) { hosts.push_back(name); });
  return hosts;
}

void Anonymizer::learn(const std::vector<std::string>& hosts) {
  for (const std::string& host : hosts) {
    const std::string alias = "host" + std::to_string(hosts_ + 1);
    if (!aliases_.try_emplace(host, alias).second) continue;
    ++hosts_;
    aliases_.try_emplace(host.substr(0, host.find('.')), alias);
  }
}

Json Anonymizer::anonymized(Json record) const {
  for_hosts(record, [&](Json& name) { name = aliases_.at(name); });
  Json& run = record["run"];
  run.erase("log_tail");
  if (run.contains("command") && !run["command"].empty()) {
    run["command"][0] = file_name(run["command"][0]);
  }
  if (run.contains("source")) run["source"]["file"] = cleaned(file_name(run["source"]["file"]));
  const auto clean = [&](Json& text) { text = cleaned(text); };
  for (const char* key : {"command", "warnings", "tags"}) {
    if (!run.contains(key)) continue;
    for (Json& text : run[key]) clean(text);
  }
  for (const char* key : {"study", "experiment"}) for_values(run, key, clean);
  for_values(record, "message", clean);
  return record;
}

/// Replaces whole names only, the longest first.
std::string Anonymizer::without_hosts(const std::string& text) const {
  constexpr std::size_t longest_name = 255;
  std::string result;
  for (std::size_t begin = 0; begin < text.size();) {
    auto found = aliases_.end();
    if (begin == 0 || !is_in_name(text[begin - 1])) {
      for (std::size_t end = std::min(text.size(), begin + longest_name);
           end > begin && found == aliases_.end(); --end) {
        if (end < text.size() && is_in_name(text[end])) continue;
        found = aliases_.find(text.substr(begin, end - begin));
      }
    }
    result += found != aliases_.end() ? found->second : text.substr(begin, 1);
    begin += found != aliases_.end() ? found->first.size() : 1;
  }
  return result;
}

std::string Anonymizer::cleaned(const std::string& text) const {
  return without_hosts(up_to_a_path(text));
}

}  // namespace assay
