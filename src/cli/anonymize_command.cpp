#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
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

/// Only in a valid record is it known where private text can be. All of a large dataset would not
/// fit the memory, so its hash stands for it until it is read again.
Secrets survey(const std::filesystem::path& file, std::size_t& hash) {
  const std::string text = read_file(file);
  if (const auto fault = record_fault(text)) throw InputError(file.string() + ": " + *fault);
  hash = std::hash<std::string>()(text);
  return Secrets(Json::parse(text));
}

Json read_again(const std::filesystem::path& file, std::size_t hash) {
  const std::string text = read_file(file);
  if (std::hash<std::string>()(text) == hash) return Json::parse(text);
  throw EnvironmentError(fmt::format("'{}' has changed while it was read", file.string()));
}

ExitStatus anonymize(const AnonymizeFlags& flags) {
  const std::vector<std::filesystem::path> files = dataset::search(flags.paths).files;
  std::vector<Secrets> secrets(files.size());
  std::vector<std::size_t> hashes(files.size());
  for_each_in_parallel(files.size(),
                       [&](std::size_t i) { secrets[i] = survey(files[i], hashes[i]); });
  const Anonymizer anonymizer(secrets);
  const std::filesystem::path folder = flags.output;
  require_writable_folder(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") {
      throw InputError(fmt::format(
          "'{}' has records already, whose aliases would be mixed up with these", flags.output));
    }
  }
  for_each_in_parallel(files.size(), [&](std::size_t i) {
    const Json record = anonymizer.anonymized(read_again(files[i], hashes[i]));
    const auto name = fmt::format("{}_{:04}.json", record["benchmark"].get<std::string>(), i + 1);
    replace_file(folder / name, serialize(record), Flush::later);
  });
  flush_files(folder);
  Console(stdout).say(
      fmt::format("Wrote {} to {}", counted(std::ssize(files), "record"), flags.output));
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
