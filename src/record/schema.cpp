#include "record/schema.hpp"

#include "base/errors.hpp"
#include "record/validator.hpp"

namespace assay {

std::optional<std::string> record_fault(const std::string& text) {
  static const Validator validator(run_schema_text());
  try {
    if (const auto fault = validator.fault(text)) return fault->message;
    return std::nullopt;
  } catch (const Json::exception& error) {
    return syntax_fault(error);
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace assay
