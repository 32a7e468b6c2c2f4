#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "study/spec/point_spec.hpp"

// The commands of a scheduler or a launcher, with placeholders. A command is a list of words, and
// of groups of words. A placeholder stands for a list of texts, which is empty if it has no value.
//
//   {name}       The value. The enclosing group, word or part is written once for each of its
//   texts.
//   {?name}      Nothing. The enclosing group, word or part is left out if there is no value.
//   {!name}      Nothing. The enclosing group, word or part is left out if there is a value.
//   <text>       A part of a word, which is left out or repeated on its own.
//   <text|,>     A part that is repeated with a separator. It must be written at least once.
//   \c           The character c.

namespace assay::study {

using CommandTemplate = nlohmann::json;
using TemplateValues = std::map<std::string, Words>;

inline Words text_or_none(const std::string& text) { return text.empty() ? Words() : Words{text}; }
inline Words yes_or_none(bool is_so) { return text_or_none(is_so ? "yes" : ""); }

/// Fills in a command. A value is never split, and never searched for further placeholders. Throws
/// InputError if a part is not closed.
Words filled_command(const CommandTemplate& command, const TemplateValues& values);

/// The names of a command's placeholders. Throws InputError if a part is not closed.
std::set<std::string> placeholders_of(const CommandTemplate& command);

}  // namespace assay::study
