#include <fmt/format.h>

#include "formats/reports/reports.hpp"

namespace assay::reports {

std::string banner(const std::string& name, const Json& record) {
  const Json& implementation = record["implementation"];
  std::string text = fmt::format(
      "{} {}  --  from the Assay benchmark toolkit\nAssay settings: backend {}", name,
      implementation["version"].get<std::string>(), implementation["backend"].get<std::string>());
  for (const char* key : {"precision", "matrix"}) {
    if (record["problem"].contains(key))
      text += fmt::format(", {} {}", key, record["problem"][key].get<std::string>());
  }
  return text + '\n';
}

}  // namespace assay::reports
