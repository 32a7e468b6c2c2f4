#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/benchmark.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name.
class App;
}

namespace assay::cli {

using Arguments = std::vector<std::string>;

/// A subcommand that has been added to the parser.
struct Command {
  CLI::App* parser;
  /// Whether the command runs on every rank of an MPI job.
  bool is_benchmark;
  /// Runs the command after parsing. Takes the whole command line, and returns the exit status.
  std::function<int(const std::vector<std::string>&)> run;
};

/// The values that --backend accepts.
Arguments backend_choices();

Command add_benchmark_command(CLI::App& app, const Benchmark& benchmark);
/// A hidden command, which a benchmark such as the burn starts as its worker process.
Command add_worker_command(CLI::App& app, const Benchmark& benchmark);
Command add_info_command(CLI::App& app);
Command add_validate_command(CLI::App& app);
Command add_anonymize_command(CLI::App& app);
Command add_import_command(CLI::App& app);
Command add_study_command(CLI::App& app);
Command add_tune_command(CLI::App& app);
/// A hidden command, which a study starts to run and monitor an external program.
Command add_watch_command(CLI::App& app);
Command add_export_command(CLI::App& app);
Command add_compare_command(CLI::App& app);
Command add_check_command(CLI::App& app);
Command add_report_command(CLI::App& app);
Command add_health_command(CLI::App& app);
Command add_submission_command(CLI::App& app);
Command add_deposit_command(CLI::App& app);
Command add_manual_command(CLI::App& app);
Command add_completion_command(CLI::App& app);

}  // namespace assay::cli
