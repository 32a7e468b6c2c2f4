#include "record/settings_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "base/files.hpp"
#include "record/validator.hpp"

namespace assay {
namespace {

/// Text that is pasted from a web page has no-break spaces. Those in strings stay. A lone CR ends a
/// line.
std::string with_plain_spaces(std::string text) {
  std::string_view closer;  // What ends the string or the comment that is open.
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
    const std::string_view rest = std::string_view(text).substr(i);
    if (closer.empty()) {
      if (rest.starts_with("\u00A0")) text.replace(i, 2, "  ");
      closer = rest.starts_with('"')    ? "\""
               : rest.starts_with("//") ? "\n"
               : rest.starts_with("/*") ? "*/"
                                        : "";
    } else if (closer == "\"" && rest.starts_with('\\')) {
      ++i;
    } else if (rest.starts_with(closer)) {
      i += std::exchange(closer, {}).size() - 1;
    }
  }
  return text;
}

}  // namespace

/// Follows the library's parser through the text, since its values do not know their lines.
class SettingsFile::Parser {
 public:
  Parser(const std::string& text, Outline& outline)
      : text_(with_plain_spaces(text)), input_(text_), next_(&outline) {}

  /// Throws InputError.
  Json parse(const std::string& file_name) {
    const auto watch = [this](int depth, Event event, Json& parsed) {
      require_shallow(depth);
      follow(event, parsed);
      check_value(parsed);
      return true;
    };
    std::string cause;
    bool has_column = false;
    try {
      return Json::parse(input_, watch, true, /*ignore_comments=*/true);
    } catch (const Json::parse_error& error) {
      // The library's own position puts a string that is left open on the line after it.
      const std::string message = error.what();
      cause = "not JSON" + message.substr(message.find(": "));
      has_column = true;
    } catch (const Json::exception& error) {
      cause = syntax_fault(error);
    } catch (const InputError& error) {
      cause = error.what();
    }
    catch_up();
    const std::string column = has_column ? fmt::format(", column {}", column_) : "";
    throw InputError(fmt::format("{}, line {}{}: {}", file_name, line_, column, cause));
  }

 private:
  using Event = Json::parse_event_t;

  /// Moves the line and the column to the last character that the parser has read. That is the end
  /// of a token, or the character after a number.
  void catch_up() {
    const std::streamoff read = input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    for (; counted_ + 1 < read; ++counted_) {
      const bool ends_line = text_[counted_] == '\n';
      line_ += ends_line ? 1 : 0;
      column_ = ends_line ? 1 : column_ + 1;
    }
  }

  /// The parser itself would keep only the last value of a key that is given twice.
  void follow(Event event, const Json& parsed) {
    catch_up();
    if (event == Event::object_end || event == Event::array_end) return open_.pop_back();
    if (event == Event::key) {
      if (const Outline* first = open_.back()->find(parsed)) {
        throw InputError(fmt::format("the key {} is given twice in one object, first on line {}",
                                     parsed.dump(), first->line));
      }
      next_ = &open_.back()->inside.emplace_back(Outline{parsed, line_, {}});
      return;
    }
    Outline* value = std::exchange(next_, nullptr);
    if (value == nullptr) {
      std::vector<Outline>& elements = open_.back()->inside;
      value = &elements.emplace_back(Outline{std::to_string(elements.size()), line_, {}});
    }
    if (open_.empty()) value->line = line_;
    if (event != Event::value) open_.push_back(value);
  }

  static void check_value(Json& parsed) {
    if (parsed.is_string() && parsed.get<std::string>().find('\0') != std::string::npos) {
      throw InputError(fmt::format("the text {} has a NUL character", parsed.dump()));
    }
    if (parsed.is_number_float() && is_whole(parsed)) parsed = parsed.get<std::int64_t>();
  }

  std::string text_;
  std::istringstream input_;
  std::streamoff counted_ = 0;
  int line_ = 1;
  int column_ = 1;
  std::vector<Outline*> open_;  ///< The objects and arrays around the parser, outermost first.
  Outline* next_;               ///< That of the value to come, unless it is an array's element.
};

const SettingsFile::Outline* SettingsFile::Outline::find(const std::string& wanted) const {
  const auto found = std::ranges::find(inside, wanted, &Outline::key);
  return found == inside.end() ? nullptr : &*found;
}

SettingsFile::SettingsFile(std::filesystem::path file, const char* schema_text)
    : file_(std::move(file)) {
  json_ = Parser(read_file(file_, most_settings_bytes), outline_).parse(file_.string());
  if (const auto fault = Validator(schema_text).fault(json_.dump())) {
    throw InputError(where(Json::json_pointer(fault->place)) + ": " + fault->message);
  }
}

std::string SettingsFile::where(const Json::json_pointer& place) const {
  std::vector<std::string> keys;
  for (Json::json_pointer rest = place; !rest.empty(); rest.pop_back()) keys.push_back(rest.back());
  const Outline* nearest = &outline_;
  for (; !keys.empty() && nearest->find(keys.back()) != nullptr; keys.pop_back()) {
    nearest = nearest->find(keys.back());
  }
  return fmt::format("{}, line {}", file_.string(), nearest->line);
}

Json::json_pointer place_of(const InputError& error) {
  const auto* setting = dynamic_cast<const SettingError*>(&error);
  return setting != nullptr ? setting->place() : Json::json_pointer();
}

}  // namespace assay
