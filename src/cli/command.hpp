#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name.
class App;
}

namespace assay::cli {

/// A subcommand, added to the parser.
struct Command {
  CLI::App* parser;
  /// Whether it runs on every rank of a job.
  bool is_benchmark;
  /// Called after parsing, with the whole command line. Returns the exit status.
  std::function<int(const std::vector<std::string>&)> run;
};

Command add_hpcg_command(CLI::App& app);
Command add_hpl_command(CLI::App& app);
Command add_hpl_mxp_command(CLI::App& app);
Command add_stream_command(CLI::App& app);
Command add_burn_command(CLI::App& app);
/// Hidden: what `assay burn` starts for each device.
Command add_burn_worker_command(CLI::App& app);
Command add_info_command(CLI::App& app);
Command add_validate_command(CLI::App& app);
Command add_anonymize_command(CLI::App& app);
Command add_import_command(CLI::App& app);
Command add_study_command(CLI::App& app);
/// export, compare, check and report.
std::vector<Command> add_dataset_commands(CLI::App& app);

}  // namespace assay::cli
