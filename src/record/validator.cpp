#include "record/validator.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/schema.h>
#include <rapidjson/stringbuffer.h>

#include <deque>
#include <utility>

#include "base/errors.hpp"
#include "base/spelling.hpp"

namespace assay {
namespace {

constexpr int most_depth = 64;

/// RapidJSON 1.1 does not follow a reference inside a definition.
Json with_references_expanded(Json node, const Json& root) {
  if (node.contains("$ref")) {
    node = root.at(Json::json_pointer(node["$ref"].get<std::string>().substr(1)));
  }
  if (node.is_structured()) {
    for (Json& child : node) child = with_references_expanded(child, root);
  }
  return node;
}

rapidjson::Document to_rapidjson(const Json& json) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseFullPrecisionFlag>(json.dump().c_str());
  return document;
}

std::string text_of(const rapidjson::Pointer& pointer) {
  rapidjson::StringBuffer buffer;
  pointer.Stringify(buffer);
  return buffer.GetString();
}

/// `node` is the schema of the object that has the field.
std::string unknown_field(const std::string& place, const Json& node) {
  const Json properties = node.value("properties", Json::object());
  std::vector<std::string> known;
  for (const auto& [key, rule] : properties.items()) known.push_back(key);
  return place + " is not a known field" + suggestion(Json::json_pointer(place).back(), known);
}

}  // namespace

class Validator::Schema {
 public:
  explicit Schema(Json source)
      : source_(std::move(source)), document_(to_rapidjson(source_)), compiled_(document_) {}

  std::optional<Fault> fault(const Json& document) const {
    rapidjson::SchemaValidator validator(compiled_);
    if (to_rapidjson(document).Accept(validator)) return std::nullopt;
    const std::string keyword = validator.GetInvalidSchemaKeyword();
    const std::string place = text_of(validator.GetInvalidDocumentPointer());
    const Json& node = source_.at(Json::json_pointer(text_of(validator.GetInvalidSchemaPointer())));
    if (keyword == "additionalProperties") return Fault{place, unknown_field(place, node)};
    const Json& rule = node.at(keyword);
    if (keyword == "required") {
      for (const Json& key : rule) {
        const std::string field = place + "/" + key.get<std::string>();
        if (!document.contains(Json::json_pointer(field)))
          return Fault{field, field + " is missing"};
      }
    }
    std::string hint;
    if (keyword == "enum" && rule[0].is_string()) {
      const Json& value = document.at(Json::json_pointer(place));
      if (value.is_string()) hint = suggestion(value, rule);
    }
    return Fault{place,
                 fmt::format("{} breaks the rule \"{}\": {}{}", place.empty() ? "the file" : place,
                             keyword, rule.dump(), hint)};
  }

 private:
  Json source_;
  rapidjson::Document document_;
  rapidjson::SchemaDocument compiled_;
};

/// Pairs of a condition and what follows from it. The first has no condition.
struct Validator::Rules : std::deque<std::pair<Schema, Schema>> {};

Validator::Validator(const char* schema_text) : rules_(std::make_unique<Rules>()) {
  const Json text = Json::parse(schema_text);
  Json root = with_references_expanded(text, text);
  const Json conditional = root.value("allOf", Json::array());
  root.erase("allOf");
  rules_->emplace_back(Json::object(), root);
  for (const Json& rule : conditional) rules_->emplace_back(rule.at("if"), rule.at("then"));
}

Validator::~Validator() = default;

std::optional<Validator::Fault> Validator::fault(const Json& document) const {
  for (const auto& [condition, consequence] : *rules_) {
    if (condition.fault(document)) continue;
    if (auto found = consequence.fault(document)) return found;
  }
  return std::nullopt;
}

void require_shallow(int depth) {
  if (depth > most_depth)
    throw InputError(fmt::format("it nests deeper than {} levels", most_depth));
}

Json parse_shallow(const std::string& text) {
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    require_shallow(depth);
    return true;
  });
}

std::string syntax_fault(const Json::exception& error) {
  const std::string message = error.what();  // "[json.exception.kind.number] what happened"
  return "not JSON: " + message.substr(message.find(' ') + 1);
}

}  // namespace assay
