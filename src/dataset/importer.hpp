#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/logs/reader.hpp"
#include "harness/console.hpp"

namespace assay::dataset {

/// Turns logs into records in a folder, each run once.
class Importer {
 public:
  Importer(std::filesystem::path folder, Json tags, std::optional<std::string> smoother)
      : folder_(std::move(folder)), tags_(std::move(tags)), smoother_(std::move(smoother)) {}

  /// Throws InputError.
  void import(const std::string& file);
  /// After the last file: stores what has waited for a fuller report, and says the total.
  void finish();

 private:
  std::filesystem::path path_of(const std::string& benchmark, const std::string& id) const;
  void store(const logs::Result& result);
  void compare_with_stored(const Json& record, const std::filesystem::path& path);

  std::filesystem::path folder_;
  Json tags_;
  std::optional<std::string> smoother_;
  Console console_{stdout};
  std::vector<logs::Result> briefs_;
  bool has_added_hpcg_ = false;
  int added_ = 0;
};

}  // namespace assay::dataset
