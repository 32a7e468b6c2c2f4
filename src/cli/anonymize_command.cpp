#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "dataset/files.hpp"
#include "harness/console.hpp"
#include "record/anonymizer.hpp"
#include "record/schema.hpp"

namespace assay::cli {
namespace {

struct AnonymizeFlags {
  std::vector<std::string> paths;
  std::string output;
};

/// Only in a valid record is it known where private text can be.
Json read_valid_record(const std::filesystem::path& file) {
  const std::string text = read_file(file);
  if (const auto fault = record_fault(text)) throw InputError(file.string() + ": " + *fault);
  return Json::parse(text);
}

ExitStatus anonymize(const AnonymizeFlags& flags) {
  const std::vector<std::filesystem::path> files = dataset::record_files(flags.paths);
  Anonymizer anonymizer;
  for (const auto& file : files) anonymizer.learn(read_valid_record(file));
  const std::filesystem::path folder = flags.output;
  require_writable_folder(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") {
      throw InputError(fmt::format(
          "'{}' has records already, whose aliases would be mixed up with these", flags.output));
    }
  }
  int count = 0;
  for (const auto& file : files) {
    const Json record = anonymizer.anonymized(read_valid_record(file));
    const auto name = fmt::format("{}_{:04}.json", record["benchmark"].get<std::string>(), ++count);
    replace_file(folder / name, serialize(record));
  }
  Console(stdout).say(fmt::format("Wrote {} to {}", counted(count, "record"), flags.output));
  return ExitStatus::passed;
}

}  // namespace

Command add_anonymize_command(CLI::App& app) {
  const auto flags = std::make_shared<AnonymizeFlags>();
  CLI::App& parser = *app.add_subcommand(
      "anonymize", "Copy records without host names and paths, to publish them");
  parser.add_option("PATH", flags->paths, "Records, or folders to search for *.json")->required();
  parser.add_option("--output", flags->output, "A folder with no records yet")
      ->type_name("DIR")
      ->required();
  return {&parser, false, [flags](const std::vector<std::string>& /*command*/) {
            return static_cast<int>(anonymize(*flags));
          }};
}

}  // namespace assay::cli
