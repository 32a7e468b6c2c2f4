#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay::dataset {

struct Found {
  /// The named files, and every *.json below the named folders, sorted within each path. A folder
  /// that cannot be listed and a link that leads nowhere are here too, for their reader to name.
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> folders;
};

/// Follows links, and leaves out what is hidden. Throws InputError for a path that is absent, or
/// holds no file.
Found search(const std::vector<std::string>& paths);

}  // namespace assay::dataset
