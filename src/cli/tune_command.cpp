#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "base/console.hpp"
#include "cli/study_catalog.hpp"
#include "cli/study_context.hpp"

#include "platform/comm/mpi_session.hpp"
#include "study/tune/tune.hpp"

namespace assay::cli {
namespace {

struct TuneFlags {
  double budget_s = 0;
  std::string folder;
  std::optional<std::string> site;
  int nodes = 1;
  std::optional<int> ranks;
  bool dry_run = false;
  bool json = false;
  bool no_wait = false;
  bool no_report = false;
};

/// Adds a command that takes the benchmark's own flags, and those of the search.
void add_tuned_benchmark(CLI::App& tune, const Benchmark& benchmark, TuneFlags& flags,
                         std::vector<Command>& benchmark_commands) {
  // The benchmark's command is never run, but it owns the values of its options.
  CLI::App& parser =
      *benchmark_commands.emplace_back(add_benchmark_command(tune, benchmark)).parser;
  parser.description(
      fmt::format("Search the settings of 'assay {}'; any of its flags that you give stays fixed",
                  benchmark.description.name));
  for (const char* name :
       {"--output", "--json", "--dry-run", "--handover", "--layout", "--notice"}) {
    parser.remove_option(parser.get_option(name));
  }
  // The search refuses --dat, and says why.
  if (CLI::Option* dat = parser.get_option_no_throw("--dat")) dat->group("");
  parser
      .add_option("--budget", flags.budget_s, "The time for the whole search, apart from a queue")
      ->type_name("SECONDS")
      ->required();
  parser.add_option("--output", flags.folder, "The search's folder; give it again to resume")
      ->type_name("DIR");
  parser.add_option("--site", flags.site, "How to start runs (default: on this machine)")
      ->type_name("FILE");
  parser.add_option("--nodes", flags.nodes, "The nodes of each run (default: 1)")
      ->check(CLI::Range(1, 1'000'000));
  parser
      .add_option("--ranks", flags.ranks,
                  "The ranks on all nodes (default: searched, or one per GPU)")
      ->check(CLI::Range(1, 1'000'000));
  parser.add_flag("--no-wait", flags.no_wait,
                  "Submit the next jobs and return, in place of waiting");
  parser.add_flag("--no-report", flags.no_report, "Do not write the HTML report");
  CLI::Option* dry_run =
      parser.add_flag("--dry-run", flags.dry_run, "Check the flags, and print the first run");
  parser.add_flag("--json", flags.json, "Print the result as JSON, and all other output on stderr")
      ->excludes(dry_run);
}

tune::Request tune_request(const TuneFlags& flags, const CLI::App& parser, const CLI::App& app,
                           const study::Folder& folder) {
  tune::Request request{.benchmark = benchmark_named(parser.get_name()),
                        .nodes = flags.nodes,
                        .ranks = flags.ranks,
                        .budget_s = flags.budget_s,
                        .waits = !flags.no_wait,
                        .site = site_for(flags.site, folder),
                        .catalog = make_catalog(app),
                        .here = this_machine()};
  for (const auto& [name, kind] : request.catalog.at(parser.get_name())) {
    const CLI::Option* option = parser.get_option_no_throw("--" + name);
    if (option == nullptr || option->empty()) continue;
    if (name == "tag") {
      for (const std::string& tag : option->results()) {
        request.tags[tag.substr(0, tag.find('='))] = tag.substr(tag.find('=') + 1);
      }
    } else if (kind != study::FlagKind::nothing) {
      request.flags[name] = fmt::format("{}", fmt::join(option->results(), ","));
    } else if (option->as<bool>()) {
      request.flags[name] = "";
    }
  }
  return request;
}

/// The result stands without its report, so a report that fails is only a warning.
void write_tuning_report(const tune::Summary& summary, const study::Context& context) {
  study::Words command = {context.program, "report", "--output", context.folder.root() / "report"};
  command.insert(command.end(), summary.records.begin(), summary.records.end());
  const study::CapturedOutput output = context.supervisor.capture(command);
  if (output.exit.code() == 0) return context.say(output.out);
  context.warn(fmt::format("there is no new report, as 'assay report' ended with {}: {}",
                           output.exit.text(), output.err));
}

ExitStatus run_tune(const TuneFlags& flags, const tune::Request& request, study::Context context) {
  if (flags.dry_run) {
    context.say(tune::dry_run_text(request, context));
    return ExitStatus::passed;
  }
  Console errors(stderr);
  if (flags.json) context.say = [&](const std::string& lines) { errors.say(lines); };
  const std::optional<tune::Summary> summary = tune::run(request, context);
  if (!summary) {
    context.say("When these jobs have ended, give the same command again to continue the search");
    if (flags.json) std::cout << serialize({{"verdict", "queued"}});
    return ExitStatus::passed;
  }
  context.say(summary->text());
  if (flags.json) std::cout << serialize(summary->json()) << std::flush;
  if (!flags.no_report) write_tuning_report(*summary, context);
  return summary->has_wrong_answer() ? ExitStatus::failed : ExitStatus::passed;
}

int tune_benchmark(const TuneFlags& flags, const CLI::App& parser, const CLI::App& app) {
  if (!(flags.budget_s > 0 && flags.budget_s <= 1e7)) {
    throw InputError(
        fmt::format("--budget must be above 0 and at most 1e7 seconds, not {}", flags.budget_s));
  }
  if (flags.folder.empty() && !flags.dry_run) {
    throw InputError(
        fmt::format("--output is required (see 'assay tune {} --help')", parser.get_name()));
  }
  if (read_launch().value_or(LaunchedRank()).ranks > 1) {
    throw InputError(
        "start 'assay tune' without a launcher, as it launches the runs itself: give "
        "--nodes or --ranks");
  }
  try {
    return in_context(flags.folder, [&](const study::Context& context) {
      return run_tune(flags, tune_request(flags, parser, app, context.folder), context);
    });
  } catch (const study::Stopped& stop) {
    throw Error(stop.status(), "stopped by a signal; the same command resumes the search");
  }
}

}  // namespace

Command add_tune_command(CLI::App& app) {
  const auto flags = std::make_shared<TuneFlags>();
  CLI::App& parser =
      *app.add_subcommand("tune", "Search for a benchmark's best settings within a time budget");
  parser.require_subcommand(1);
  std::vector<Command> benchmark_commands;
  for (const Benchmark* benchmark : benchmarks()) {
    if (benchmark->study.tuning == nullptr) continue;
    add_tuned_benchmark(parser, *benchmark, *flags, benchmark_commands);
  }
  return {&parser, false, [flags, benchmark_commands, &parser, &app](const Arguments& /*command*/) {
            return tune_benchmark(*flags, *parser.get_subcommands().front(), app);
          }};
}

}  // namespace assay::cli
