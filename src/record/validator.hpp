#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/record.hpp"

namespace assay {

/// A JSON Schema, ready for use.
///
/// RapidJSON validates draft-04. A schema keeps to what draft-04 and draft-07 share, but for
/// if/then rules in its top-level allOf, which are applied one by one.
class Validator {
 public:
  struct Fault {
    std::string place;  ///< A JSON pointer, which the message also names.
    std::string message;
  };

  explicit Validator(const char* schema_text);
  ~Validator();

  /// The first thing that keeps a document from being valid, if any.
  std::optional<Fault> fault(const Json& document) const;

 private:
  class Schema;
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

/// Throws InputError for more than 64 levels, which could overflow the stack of the next reader.
void require_shallow(int depth);

/// Json::parse, with that limit.
Json parse_shallow(const std::string& text);

/// A parser's complaint, in words for the user.
std::string syntax_fault(const Json::exception& error);

}  // namespace assay
