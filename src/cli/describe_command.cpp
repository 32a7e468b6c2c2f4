#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>

#include "base/version.hpp"
#include "cli/dataset_flags.hpp"

// Generates the man page and the shell completion script from the parser's definitions.

namespace assay::cli {
namespace {

std::vector<const CLI::App*> visible_commands(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* sub) { return !sub->get_group().empty(); });
}

std::vector<const CLI::Option*> visible_options(const CLI::App& app) {
  return app.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

/// Calls body(command, its full name) for `app` and, recursively, for its visible subcommands.
template <class Body>
void for_commands(const CLI::App& app, const std::string& words, const Body& body) {
  body(app, words);
  for (const CLI::App* sub : visible_commands(app)) {
    for_commands(*sub, words + " " + sub->get_name(), body);
  }
}

/// The option's allowed values joined by `separator` or, if it has no such list, its type name.
std::string values_of(const CLI::Option& option, char separator) {
  std::string type = option.get_type_name();
  const std::size_t list = type.find('{');
  if (list == std::string::npos) return type.substr(0, type.find(':'));
  type = type.substr(list + 1, type.find('}') - list - 1);
  std::ranges::replace(type, ',', separator);
  return type;
}

std::string roff(const std::string& text) {
  return "\\&" + std::regex_replace(std::regex_replace(text, std::regex(R"(\\)"), R"(\e)"),
                                    std::regex("-"), R"(\-)");
}

std::string manual_entry(const CLI::Option& option) {
  std::string text = option.get_description();
  const bool has_value = option.nonpositional() && option.get_items_expected_max() > 0;
  const bool is_optional = option.get_expected_min() == 0;
  if (has_value && !is_optional && !option.get_default_str().empty()) {
    text += " (default: " + option.get_default_str() + ")";
  }
  const std::string value = roff(values_of(option, '|'));
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(option.get_name()),
                     !has_value    ? ""
                     : is_optional ? "[=\\fI" + value + "\\fR]"
                                   : " \\fI" + value + "\\fR",
                     roff(text));
}

std::string manual_page(const CLI::App& app) {
  std::string commands;
  std::string shared;  // The options that all benchmarks share.
  for_commands(app, app.get_name(), [&](const CLI::App& command, const std::string& words) {
    if (&command == &app || !visible_commands(command).empty()) return;
    commands += fmt::format(".SS {}\n{}.\n", roff(words), roff(command.get_description()));
    // The name of the default option group differs between CLI11 versions.
    const std::string& plain_group = command.get_help_ptr()->get_group();
    std::string others;
    for (const CLI::Option* option : visible_options(command)) {
      if (option == command.get_help_ptr()) continue;
      (option->get_group() == plain_group ? commands : others) += manual_entry(*option);
    }
    // The benchmarks come first, and have all of the shared options.
    if (shared.empty()) shared = others;
  });
  return fmt::format(
      ".TH ASSAY 1 \"\" \"Assay {}\"\n.SH NAME\nassay \\- {}\n"
      ".SH SYNOPSIS\n\\fBassay\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
      ".SH COMMANDS\n{}.SH OPTIONS OF ALL BENCHMARKS\n{}"
      ".SH EXIT STATUS\n0 if all passed, 1 if a check failed, 2 for bad input, and 3 if the\n"
      "environment failed.\n"
      ".SH SEE ALSO\nThe manual, in share/doc/assay of the installed tree.\n",
      version(), roff(app.get_description()), commands, shared);
}

std::string completion_script(const CLI::App& app) {
  std::string paths;
  std::string cases;
  for_commands(app, app.get_name(), [&](const CLI::App& command, const std::string& words) {
    paths += fmt::format("{}\"{}\"", paths.empty() ? "" : "|", words);
    Arguments names;
    Arguments flags;
    for (const CLI::App* sub : visible_commands(command)) names.push_back(sub->get_name());
    for (const CLI::Option* option : visible_options(command)) {
      if (!option->nonpositional()) continue;
      flags.push_back(option->get_name());
      if (option->get_type_name().find('{') == std::string::npos) continue;
      cases += fmt::format("    \"{}:{}\") words=\"{}\" ;;\n", words, option->get_name(),
                           values_of(*option, ' '));
    }
    cases += fmt::format("    \"{}:\"*) words=\"{}\" flags=\"{}\" ;;\n", words,
                         fmt::join(names, " "), fmt::join(flags, " "));
  });
  return fmt::format(R"sh(# Completion of assay for bash, and for zsh after bashcompinit.
_assay() {{
  local command=assay words='' flags='' word i
  local current=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}}
  for ((i = 1; i < COMP_CWORD; ++i)); do
    word="$command ${{COMP_WORDS[i]}}"
    case $word in {}) command=$word ;; esac
  done
  # bash splits --flag=value into three words.
  if [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  case $command:$before in
{}  esac
  if [[ $current == -* ]]; then words=$flags; fi
  # shellcheck disable=SC2207 # No word has a space, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$words" -- "${{current#=}}" || true))
}}
complete -o default -F _assay assay
)sh",
                     paths, cases);
}

Command add_printer(CLI::App& app, const char* name, const char* help,
                    std::string (*text)(const CLI::App&)) {
  return {app.add_subcommand(name, help), false, [&app, text](const Arguments& /*command*/) {
            require_written(std::cout << text(app), "standard output");
            return 0;
          }};
}

}  // namespace

Command add_manual_command(CLI::App& app) {
  return add_printer(app, "manual", "Print the man page; view it with: assay manual | man -l -",
                     manual_page);
}

Command add_completion_command(CLI::App& app) {
  return add_printer(app, "completion", "Print the completion script for bash and zsh",
                     completion_script);
}

}  // namespace assay::cli
