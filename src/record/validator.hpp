#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/record.hpp"

namespace assay {

/// A JSON Schema of draft-07, ready for use from any thread.
class Validator {
 public:
  struct Fault {
    std::string place;  ///< A JSON pointer, which the message also names.
    std::string message;
  };

  explicit Validator(const char* schema_text);
  ~Validator();

  /// The first thing that keeps a file's text from being valid, if any. Throws Json::exception if
  /// it is not JSON, and InputError if it nests too deeply.
  std::optional<Fault> fault(const std::string& text) const;

 private:
  class Rules;
  std::unique_ptr<Rules> rules_;
};

/// Throws InputError for more than 64 levels, which could overflow the stack of the next reader.
void require_shallow(int depth);

/// Whether a number such as 2.0 can be stored as the integer that JSON Schema takes it for.
bool is_whole(double number);

/// A parser's complaint, in words for the user.
std::string syntax_fault(const Json::exception& error);

}  // namespace assay
