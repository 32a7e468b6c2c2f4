#include "results/tables/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/backend_names.hpp"
#include "base/checksums.hpp"
#include "base/strings.hpp"
#include "formats/text.hpp"
#include "record/safe_text.hpp"
#include "results/dataset/columns.hpp"

namespace assay::dataset {
namespace {

using Wordings = std::map<std::string, std::string>;

std::string wording_or(const Wordings& wordings, const std::string& key,
                       const std::string& otherwise) {
  const auto found = wordings.find(key);
  return found != wordings.end() ? found->second : otherwise;
}

std::string capitalized(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string in_capitals(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

std::string with_spaces(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

/// "16x16x32" becomes "16×16×32", and a cubic domain becomes "16³".
std::string shape_text(const std::string& shape, bool is_domain) {
  const std::vector<std::string_view> sides = words_of(shape, "x");
  if (is_domain && sides.size() == 3 && std::ranges::count(sides, sides.front()) == 3) {
    return fmt::format("{}³", sides.front());
  }
  return fmt::format("{}", fmt::join(sides, "×"));
}

/// The user chose the name of a tag, a variable or an axis, so its spelling is kept.
bool is_named_by_user(const std::string& setting) {
  return setting.starts_with(tag_prefix) || setting.starts_with(variable_prefix) ||
         setting.starts_with(axis_prefix);
}

/// The settings that a table's caption lists after "with".
Names caption_details(const Fields& shared) {
  Names details;
  for (const std::string name : {"nodes", "ranks", "threads"}) {
    if (!(number_of(shared, name) > 0)) continue;
    details.push_back(label_phrase(name, shared.at(name)) + (name == "threads" ? " per rank" : ""));
  }
  for (const auto& [name, form] : {std::pair{"smoother", "the {} smoother"},
                                   {"kernels", "the {} kernels"},
                                   {"precision", "{} arithmetic"},
                                   {"local", "{} points per rank"},
                                   {"global", "{} points in all"},
                                   {"n", "a size of {}"},
                                   {"nb", "blocks of {}"},
                                   {"tolerance", "a tolerance of {}"}}) {
    if (!shared.contains(name)) continue;
    details.push_back(fmt::format(fmt::runtime(form), display_name(exact_text(shared.at(name)))));
  }
  for (const auto& [name, value] : shared) {
    if (!is_named_by_user(name)) continue;
    if (is_withheld(exact_text(value))) continue;
    details.push_back(fmt::format("{} = {}", column_heading(name), exact_text(value)));
  }
  return details;
}

}  // namespace

std::string prose_list(const Names& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string display_name(const std::string& word) {
  static const Wordings names = {{"assay", "Assay"},   {"hpcg", "HPCG"},
                                 {"hpl", "HPL"},       {"hpl-mxp", "HPL-MxP"},
                                 {"stream", "STREAM"}, {"burn", "Burn"},
                                 {"links", "Links"},   {"symgs", "SymGS"},
                                 {"jacobi", "Jacobi"}, {"cpu", "CPU"},
                                 {"gpu", "GPU"},       {"gpus", "GPUs"},
                                 {"nb", "NB"},         {"memtest", "Memory test"}};
  return wording_or(names, word, word);
}

BackendNaming naming_of_backend(const std::string& backend) {
  static const Wordings portable = {{"opencl", "OpenCL"}};
  if (portable.contains(backend)) return {portable.at(backend), portable.at(backend), true};
  if (backend == gpu_backend_names().front()) return {in_capitals(backend), "GPU"};
  return {display_name(backend), display_name(backend)};
}

std::string tick_text(const std::string& setting, const Json& value) {
  const std::string text =
      value.is_number_float() ? fmt::format("{:g}", value.get<double>()) : exact_text(value);
  const bool is_domain = setting == "local" || setting == "global";
  return is_domain || setting == "grid" ? shape_text(text, is_domain) : text;
}

std::string axis_title(const std::string& setting, const std::string& benchmark) {
  static const Wordings titles = {{"local", "Grid points per rank"},
                                  {"global", "Grid points in all"},
                                  {"equations", "Grid points in all"},
                                  {"n", "Matrix order N"},
                                  {"nb", "Block size NB"},
                                  {"grid", "Process grid"},
                                  {"tag_memory_percent", "Problem size (% of memory)"},
                                  {"ranks", "MPI ranks"},
                                  {"threads", "Threads per rank"},
                                  {"sweeps", "Jacobi sweeps"},
                                  {"omega", "Damping factor ω"}};
  if (setting == "n" && benchmark == "stream") return "Elements in each array";
  if (!setting.starts_with(parameter_prefix))
    return wording_or(titles, setting, column_heading(setting));
  return capitalized(with_spaces(setting.substr(parameter_prefix.size())));
}

std::string label_phrase(const std::string& setting, const Json& value) {
  static const Wordings counted_nouns = {
      {"nodes", "node"}, {"ranks", "rank"},   {"threads", "thread"}, {"cores", "core"},
      {"gpus", "GPU"},   {"sweeps", "sweep"}, {"rounds", "round"}};
  static const Wordings forms = {{"kernels", "{} kernels"},
                                 {"matrix", "{} matrix"},
                                 {"shortcuts", "shortcuts: {}"},
                                 {"omega", "ω = {}"},
                                 {"n", "n = {}"},
                                 {"nb", "nb = {}"},
                                 {"tag_finalist", "{}"},
                                 {"tag_memory_percent", "{}% of memory"},
                                 {"local", "{} per rank"},
                                 {"global", "{} in all"},
                                 {"duration_s", "for {} s"},
                                 {"cpu", "{}"},
                                 {"gpu", "{}"}};
  const std::string name = setting.starts_with(parameter_prefix)
                               ? with_spaces(setting.substr(parameter_prefix.size()))
                               : setting;
  if (name.starts_with(axis_prefix)) return column_heading(name) + " = " + tick_text(name, value);
  if (value.is_boolean()) return value == true ? with_spaces(name) : "";
  const std::string text = tick_text(name, value);
  if (counted_nouns.contains(name)) {
    if (value == 0) return "";
    return fmt::format("{} {}{}", text, counted_nouns.at(name), value == 1 ? "" : "s");
  }
  if (name == "ranks_per_node") return label_phrase("ranks", value) + " per node";
  if (name == "backend") return naming_of_backend(text).short_name;
  if (name == "benchmark" || name == "program" || name == "smoother") return display_name(text);
  if (name == "precision") return in_capitals(text);
  if (forms.contains(name)) return fmt::format(fmt::runtime(forms.at(name)), text);
  if (name.starts_with(variable_prefix)) return column_heading(name) + "=" + text;
  return (name.starts_with(tag_prefix) ? column_heading(name) : name) + " " + text;
}

std::string subject_sentence(const Fields& shared, const std::string& kind) {
  static const Wordings in_a_sentence = {
      {"burn", "the burn-in"}, {"links", "the link tests"}, {"memtest", "the memory test"}};
  const auto text = [&](const char* name) {
    return display_name(exact_text(value_of(shared, name)));
  };
  std::string subject = kind;
  if (kind == "scaling") subject = text("scaling") + " scaling";
  if (kind == "summary")
    subject = shared.contains("design") ? text("design") + " scaling" : "results";
  subject += " of " + wording_or(in_a_sentence, exact_text(value_of(shared, "benchmark")),
                                 text("benchmark"));
  if (shared.contains("program")) subject += fmt::format(" ({})", text("program"));
  const char* const model = shared.contains("gpu") ? "gpu" : "cpu";
  if (shared.contains(model)) subject += " on " + text(model);
  const Names details = caption_details(shared);
  return capitalized(subject) + (details.empty() ? "" : ", with " + prose_list(details)) + ".";
}

std::string column_heading(const std::string& column) {
  static const Wordings headings = {
      {"count", "Runs"},        {"stddev", "Deviation"},         {"speedup", "Speed-up"},
      {"failures", "Left out"}, {"local", "Local size"},         {"global", "Global size"},
      {"count_a", "Runs of A"}, {"count_b", "Runs of B"},        {"score_a", "A"},
      {"score_b", "B"},         {"failures_a", "Left out of A"}, {"failures_b", "Left out of B"}};
  if (is_named_by_user(column)) return column.substr(column.find('_') + 1);
  return wording_or(headings, column, capitalized(display_name(column)));
}

std::string file_slug(const std::string& text) {
  constexpr std::size_t max_length = 60;
  constexpr std::string_view kept = "abcdefghijklmnopqrstuvwxyz0123456789_";
  std::string plain;
  for (const char c : lower_case(text)) {
    if (kept.find(c) != std::string_view::npos) {
      plain += c;
    } else if (!plain.empty() && !plain.ends_with('-')) {
      plain += '-';
    }
  }
  plain.resize(std::min(plain.size(), max_length));
  if (plain.ends_with('-')) plain.pop_back();
  const bool is_reserved =
      plain.empty() || plain == imported_slug || plain == no_study_slug || plain == all_runs_slug;
  if (plain == text && !is_reserved) return plain;
  return plain + (plain.empty() ? "" : "-") + sha256(text).substr(0, 6);
}

}  // namespace assay::dataset
