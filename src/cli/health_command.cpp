#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "base/console.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "cli/health_node.hpp"
#include "platform/backend/backend.hpp"
#include "results/check/health.hpp"

namespace assay::cli {
namespace {

struct HealthFlags {
  check::HealthRequest request;
  std::optional<std::string> limits;
  std::optional<std::string> prometheus;
  bool all_gpus = false;
};

ExitStatus check_health(HealthFlags flags) {
  namespace fs = std::filesystem;
  reserve_stdout_for_cout();
  check::HealthRequest& request = flags.request;
  if (flags.limits) request.limits = check::read_limits(*flags.limits);
  survey_node(flags.all_gpus, request);
  request.folder = fs::temp_directory_path() / ("assay-health-" + unique_token());
  require_writable_folder(request.folder);
  const std::shared_ptr<void> cleanup(nullptr, [&](void* /*nothing*/) {
    std::error_code ignored;
    fs::remove_all(request.folder, ignored);
  });
  const check::Health health = check_node_health(request);
  std::cout << health_line(health) << '\n' << std::flush;
  try {
    if (flags.prometheus) replace_file(fs::absolute(*flags.prometheus), health_metrics(health));
  } catch (const std::exception& error) {
    // The exit status says only whether the node is healthy, because a prolog drains on it.
    Console(stdout).warn(std::string("the metrics were not saved: ") + error.what());
  }
  return health.is_healthy ? ExitStatus::passed : ExitStatus::failed;
}

}  // namespace

Command add_health_command(CLI::App& app) {
  const auto flags = std::make_shared<HealthFlags>();
  CLI::App& parser =
      *app.add_subcommand("health", "Check this node in seconds, and print one line");
  parser
      .add_option("--gpus", flags->request.gpus,
                  "The number of GPUs that the node must have; with 0, the CPUs are tested")
      ->check(CLI::Range(0, 1024));
  parser.add_flag("--all-gpus", flags->all_gpus,
                  "Test all GPUs of the node, and not only those of the job");
  parser.add_option("--backend", flags->request.backend, "The backend to run the benchmarks on")
      ->check(CLI::IsMember(backend_choices()));
  parser
      .add_option("--limits", flags->limits,
                  "A limits file; its limits on burn, stream and links are applied")
      ->type_name("FILE");
  parser
      .add_option("--prometheus", flags->prometheus,
                  "Also write the results to this file, in Prometheus's text format")
      ->type_name("FILE");
  parser
      .add_option("--timeout", flags->request.timeout_s,
                  "The node is unhealthy if the check takes longer than this (default: 30, and 10 "
                  "more for each GPU to test)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e6).description(""));
  return {&parser, false,
          [flags](const Arguments& /*command*/) { return static_cast<int>(check_health(*flags)); }};
}

}  // namespace assay::cli
