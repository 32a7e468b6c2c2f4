#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "record/record.hpp"

namespace assay {

/// A file that a user wrote: JSON with comments, valid against a schema.
class SettingsFile {
 public:
  /// Throws InputError.
  SettingsFile(std::filesystem::path file, const char* schema_text);

  const Json& json() const { return json_; }

  /// "study.json, line 7": where a value is given. For one that is absent, it is where the object
  /// starts that should have it.
  std::string where(const Json::json_pointer& place) const;

 private:
  /// A value's line, and those of the values in it. An element's key is its index.
  struct Outline {
    int line = 1;
    std::map<std::string, std::unique_ptr<Outline>> inside;
  };
  class Parser;

  std::filesystem::path file_;
  Json json_;
  Outline outline_;
};

/// A mistake that the schema cannot see, in one value of an object.
class SettingError : public InputError {
 public:
  /// `keys` lead from the object to the value.
  SettingError(const std::vector<std::string>& keys, const std::string& message)
      : InputError(message) {
    for (const std::string& key : keys) place_ /= key;
  }
  const Json::json_pointer& place() const { return place_; }

 private:
  Json::json_pointer place_;
};

/// Calls `read`, whose InputError is then about the value at `keys`.
template <class Read>
auto about(const std::vector<std::string>& keys, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw SettingError(keys, error.what());
  }
}

/// The way from an object to its mistake. Any but a SettingError is about the object as a whole.
Json::json_pointer place_of(const InputError& error);

}  // namespace assay
