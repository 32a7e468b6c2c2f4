#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "base/console.hpp"
#include "base/errors.hpp"
#include "base/times.hpp"
#include "cli/dataset_flags.hpp"
#include "results/check/check.hpp"
#include "results/check/nodes.hpp"
#include "results/check/transports.hpp"
#include "results/dataset/selection.hpp"
#include "results/tables/report_data.hpp"
#include "study/run/planned_runs.hpp"

namespace assay::cli {
namespace {

struct CheckFlags : DatasetFlags {
  std::optional<std::string> limits;
  std::optional<std::string> junit;
  std::optional<std::string> since;
  bool nodes = false;
  bool devices = false;
  bool drain = false;
  bool report = false;
  bool transports = false;
  bool strict = false;

  bool is_plain() const { return format == "text" && columns.empty(); }
};

std::optional<double> since_date_of(const CheckFlags& flags) {
  if (!flags.since) return std::nullopt;
  if (const std::optional<double> time = parse_time(*flags.since)) return time;
  throw InputError(fmt::format(
      "--since takes a date such as 2026-12-01 or 2026-12-01T08:30Z, not '{}'", *flags.since));
}

/// Whether --where excludes every run that a limit could match.
bool is_excluded(const Json& limit, const dataset::Selection& selection) {
  for (const auto& item : limit["where"].items()) {
    const auto is_admitted = [&](const Json& value) { return selection.admits(item.key(), value); };
    if (std::none_of(item.value().begin(), item.value().end(), is_admitted)) return true;
  }
  return false;
}

/// Prints the verdicts on hosts or GPUs.
void show_nodes(const check::Nodes& nodes, const CheckFlags& flags, dataset::Names warnings) {
  const dataset::Names bad = nodes.bad_hosts();
  if (flags.report) {
    for (const check::Verdict& verdict : nodes.unattributed()) warnings.push_back(line_of(verdict));
    std::cout << serialize({{"nodes", table_json(nodes.host_table())},
                            {"gpus", table_json(nodes.gpu_table())},
                            {"notes", nodes.notes()},
                            {"warnings", warnings}});
  } else if (flags.drain) {
    if (!bad.empty()) std::cout << compress_hosts(bad) << '\n';
  } else if (flags.nodes && flags.is_plain()) {
    std::cout << nodes.text();
  } else {
    print(flags.devices ? nodes.gpu_table() : nodes.host_table(), flags);
  }
  require_written(std::cout, "standard output");
  for (const check::Verdict& verdict : nodes.unattributed()) Console(stdout).warn(line_of(verdict));
}

check::Verdicts show_fleet(const check::Fleet& fleet, const check::Limits& limits,
                           const study::PlannedRuns& plans, const CheckFlags& flags,
                           const dataset::Names& warnings) {
  check::Verdicts verdicts = judge_fleet(fleet, limits, plans.hosts, plans.missing());
  if (flags.nodes || flags.devices || flags.drain || flags.report) {
    show_nodes(check::Nodes(fleet, verdicts), flags, warnings);
  } else if (flags.is_plain()) {
    std::cout << verdicts_text(verdicts);
  } else {
    print(verdict_table(verdicts), flags);
  }
  return verdicts;
}

check::Verdicts show_transports(const check::Fleet& fleet, const check::Verdicts& waiting,
                                const CheckFlags& flags) {
  auto [table, verdicts] = check_transports(fleet, waiting, flags.strict);
  print(std::move(table), flags);
  (flags.format == "text" ? std::cout << '\n' : std::cerr) << verdicts_text(verdicts);
  return std::move(verdicts);
}

bool run_check(const CheckFlags& flags) {
  check::Limits limits = flags.limits ? check::read_limits(*flags.limits) : check::Limits();
  limits.is_strict = flags.strict;
  const std::optional<double> since_unix_s = since_date_of(flags);
  dataset::Dataset data = dataset::load(flags.paths, flags.ignored, dataset::Detail::devices);
  warn_of_unfinished_runs(data);
  const dataset::Selection selection(flags.conditions);
  selection.apply(data);
  dataset::Names warnings;
  std::erase_if(limits.limits.get_ref<Json::array_t&>(), [&](const Json& limit) {
    if (!is_excluded(limit, selection)) return false;
    warnings.push_back("--where leaves no run for the limit " + limit["name"].dump() +
                       ", which is not applied");
    Console(stdout).warn(warnings.back());
    return true;
  });
  study::PlannedRuns plans{.hosts = limits.hosts, .groups = limits.groups};
  for (const auto& [group, hosts] : limits.groups) {
    plans.hosts.insert(plans.hosts.end(), hosts.begin(), hosts.end());
  }
  for (const std::filesystem::path& folder : data.folders) plans.add(folder);

  const check::Fleet fleet(std::move(data), plans.hosts, since_unix_s, plans.groups);
  const check::Verdicts verdicts = flags.transports
                                       ? show_transports(fleet, plans.missing(), flags)
                                       : show_fleet(fleet, limits, plans, flags, warnings);
  if (flags.junit) {
    std::ofstream file(*flags.junit);
    require_written(file << junit_xml(verdicts), "'" + *flags.junit + "'");
  }
  return !any_failed(verdicts);
}

}  // namespace

Command add_check_command(CLI::App& app) {
  const auto flags = std::make_shared<CheckFlags>();
  Command command = add_dataset_command(
      app, "check", "Find faulty or slow hosts and GPUs, and configuration drift", *flags,
      [flags] { return run_check(*flags); });
  CLI::App& parser = *command.parser;
  add_paths(parser, *flags);
  add_format(parser, *flags, "text");
  parser
      .add_option("--limits", flags->limits,
                  "Also apply these limits; see configs/limits/example.json")
      ->type_name("FILE");
  parser.add_option("--junit", flags->junit, "Also write every test as JUnit XML")
      ->type_name("FILE");
  parser
      .add_option("--since", flags->since,
                  "Judge only runs from this date on; earlier runs serve as history")
      ->type_name("DATE");
  parser.add_flag("--strict", flags->strict,
                  "Count a warning, such as a lack of evidence, as a failure");
  parser.add_flag("--nodes", flags->nodes, "Print one verdict for each host, with its reasons");
  parser.add_flag("--devices", flags->devices, "Print one verdict for each GPU, with its reasons")
      ->excludes("--nodes");
  parser.add_flag("--drain", flags->drain,
                  "Print only the failed and missing hosts, as a Slurm host list");
  parser
      .add_flag("--report", flags->report,
                "Print the verdicts as the JSON document that 'assay report' reads")
      ->excludes("--nodes", "--devices", "--drain", "--format", "--columns");
  parser
      .add_flag(
          "--transports", flags->transports,
          "Require equal answers from all transports, and print their rates beside predictions")
      ->excludes("--nodes", "--devices", "--drain", "--report", "--limits");
  return command;
}

}  // namespace assay::cli
