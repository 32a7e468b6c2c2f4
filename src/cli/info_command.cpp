#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "base/console.hpp"
#include "cli/command.hpp"
#include "harness/inventory.hpp"

namespace assay::cli {

Command add_info_command(CLI::App& app) {
  const auto as_json = std::make_shared<bool>(false);
  CLI::App& parser =
      *app.add_subcommand("info", "Show what this machine has, and what this build can use");
  parser.add_flag("--json", *as_json, "Print JSON");
  return {&parser, false, [as_json](const std::vector<std::string>& /*command*/) {
            if (*as_json) reserve_stdout_for_cout();
            const Json inventory = take_inventory();
            std::cout << (*as_json ? serialize(inventory) : inventory_text(inventory) + '\n');
            return 0;
          }};
}

}  // namespace assay::cli
