#include "record/result_files.hpp"

#include <fstream>
#include <iostream>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "record/record.hpp"

namespace assay {

void write_error_file(const std::string& path, const std::string& message) {
  if (path.empty()) return;
  const std::string text = serialize({{"fault", message}});
  if (path == result_files::standard_output) {
    std::cout << text << std::flush;
    return;
  }
  try {
    write_new_file(path + result_files::error, text);
  } catch (const EnvironmentError&) {
    return;
  }
}

void write_unsaved_file(const std::string& path, const std::string& message) {
  // A full disk may still accept an empty file, which is enough to tell the study.
  if (!path.empty()) std::ofstream(path + result_files::unsaved) << message;
}

void write_unavailable_file(const std::string& path, const std::string& message) {
  if (path.empty() || path == result_files::standard_output) return;
  std::ofstream(path + result_files::unavailable) << message;
}

std::optional<std::string> parse_error_file(const std::string& text) {
  const Json json = Json::parse(text, nullptr, false);
  if (!json.contains("fault")) return std::nullopt;
  return json["fault"];
}

}  // namespace assay
