#include "cli/program.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <iostream>
#include <optional>

#include "base/console.hpp"
#include "base/version.hpp"
#include "cli/command.hpp"
#include "cli/drop_in/compat_command.hpp"
#include "harness/lifecycle.hpp"
#include "record/result_files.hpp"

namespace assay::cli {
namespace {

/// Prints an error, and also passes it to the study that started this run, if any. The result-file
/// flag is read directly, because the command line may not parse.
void report_error(const Arguments& words, const std::string& message) {
  const std::string_view flag = result_files::flag;
  if (!words.empty() && words.back().starts_with(flag)) {
    write_error_file(words.back().substr(flag.size()), message);
  }
  Console(nullptr).error(message);
}

/// Prints the help, the version or a usage error. In an MPI job, only rank 0 prints.
int report_parse_result(const CLI::App& app, const CLI::ParseError& error, const Command* command,
                        const Arguments& words) {
  const bool is_error = error.get_exit_code() != 0;
  const std::vector<std::string> unknown_words = app.remaining();
  const std::string message =
      unknown_words.empty() ? error.what() : "'" + unknown_words.front() + "' is not a command";
  const std::string name = command != nullptr ? " " + command->parser->get_name() : "";
  const auto print = [&] {
    if (is_error) report_error(words, message + " (see 'assay" + name + " --help')");
    if (!is_error) app.exit(error);
  };
  if (command != nullptr && command->is_benchmark) {
    run_on_rank_0(print);
  } else {
    print();
  }
  return static_cast<int>(is_error ? ExitStatus::bad_input : ExitStatus::passed);
}

/// Parses and runs `words`, the arguments after the program's name. `command` is the command line
/// as the user typed it.
int run(const Arguments& words, const Arguments& command) {
  CLI::App app("Benchmarks for CPUs and GPUs, with a JSON record of every run.", "assay");
  app.set_version_flag("--version", std::string("assay ") + version() + " " + commit());
  app.require_subcommand(1);
  std::vector<Command> commands;
  for (const Benchmark* benchmark : benchmarks()) {
    commands.push_back(add_benchmark_command(app, *benchmark));
    if (benchmark->work != nullptr) commands.push_back(add_worker_command(app, *benchmark));
  }
  for (const auto add :
       {add_info_command, add_study_command, add_tune_command, add_import_command,
        add_validate_command, add_anonymize_command, add_export_command, add_compare_command,
        add_check_command, add_report_command, add_health_command, add_submission_command,
        add_deposit_command, add_manual_command, add_completion_command, add_watch_command}) {
    commands.push_back(add(app));
  }
  const auto chosen = [&]() -> const Command* {
    const auto found = std::find_if(commands.begin(), commands.end(),
                                    [](const Command& c) { return c.parser->parsed(); });
    return found != commands.end() ? &*found : nullptr;
  };
  try {
    app.parse(Arguments(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    return report_parse_result(app, error, chosen(), words);
  }
  return chosen()->run(command);
}

/// Runs `assay drop-in NAME ARGUMENTS`, which the wrapper scripts such as xhpl call.
int run_compat_command(const std::string& name, const Arguments& command) {
  const CompatCommand& compat = compat_commands().at(name);
  std::optional<Arguments> words;
  try {
    words = translate(compat, {command.begin() + 3, command.end()});
  } catch (const InputError& error) {
    run_on_rank_0([&] { Console(nullptr).error(error.what() + (" (see '" + name + " --help')")); });
    return static_cast<int>(error.status());
  }
  if (words) return run(*words, command);
  std::cout << help_text(name, compat);
  return 0;
}

int dispatch(const Arguments& command) {
  const bool is_compat_command =
      command.size() > 2 && command[1] == "drop-in" && compat_commands().contains(command[2]);
  return is_compat_command ? run_compat_command(command[2], command)
                           : run({command.begin() + 1, command.end()}, command);
}

}  // namespace

int run_program(int argc, char** argv) {
  // A closed pipe or a file size limit must not kill the process before it saves its record.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return dispatch({argv, argv + argc});
  } catch (const std::exception& error) {
    report_error({argv, argv + argc}, error.what());
    return static_cast<int>(status_of(error));
  }
}

}  // namespace assay::cli
