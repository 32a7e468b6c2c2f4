#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace assay {

/// configs/published-fields.json, as built in. That file explains each kind of rule.
const char* published_fields_text();

/// How one field of a record or of a study file may be published.
struct FieldRule {
  enum class Kind {
    object,
    figure,
    choice,
    hash,
    name,
    value,
    prose,
    software,
    variable,
    command,
    file,
    pointer,
    key_map,
    host,
    card,
    endpoint,
    device,
    origin,
    job,
    label,
    mark
  };

  Kind kind = Kind::object;
  /// The rules of an object's fields. "*" is the rule for names that users choose.
  std::map<std::string, const FieldRule*, std::less<>> fields;
  /// For a field of a study file that becomes a field of the records: the name of that field.
  std::string record_field;

  /// The rule of a field of this object, or null if the field may not be published.
  const FieldRule* find(std::string_view key) const;
};

const FieldRule& record_rules();
const FieldRule& study_file_rules();

/// The keys that lead to a field: "run.tags.room" gives run, tags and room.
std::vector<std::string> keys_of_field(std::string_view field);

}  // namespace assay
