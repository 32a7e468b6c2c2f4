#include "study/tune/journal.hpp"

#include <fmt/format.h>

#include "base/checksums.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "record/record.hpp"

namespace assay::tune {

Journal::Journal(std::filesystem::path folder) : folder_(std::move(folder)) {
  if (!exists(file())) return;
  try {
    const auto json = nlohmann::json::parse(read_file(file()));
    json.at("costs_s").get_to(costs_s_);
    json.at("results").get_to(results_);
  } catch (const nlohmann::json::exception&) {
    throw InputError(
        fmt::format("'{}' is damaged: remove it, and give the command again", file().string()));
  }
}

std::optional<double> Journal::cost_s(const std::string& run_id) const {
  const auto found = costs_s_.find(run_id);
  return found != costs_s_.end() ? std::optional(found->second) : std::nullopt;
}

void Journal::note_cost(const std::string& run_id, double seconds) {
  costs_s_[run_id] = seconds;
  save();
}

bool Journal::is_unedited(const std::string& name) const {
  return results_.contains(name) && is_regular_file(symlink_status(folder_ / name)) &&
         sha256(read_file(folder_ / name)) == results_.at(name);
}

void Journal::require_replaceable(const std::string& name) const {
  if (!exists(symlink_status(folder_ / name)) || is_unedited(name)) return;
  throw InputError(
      fmt::format("the result would overwrite '{}', which is your own or has been edited: move "
                  "that file, or choose another --output",
                  (folder_ / name).string()));
}

void Journal::write_result(const std::string& name, const std::string& text) {
  require_replaceable(name);
  std::filesystem::remove(folder_ / name);
  results_[name] = sha256(text);
  save();
  replace_file(folder_ / name, text);
}

void Journal::remove_results() const {
  for (const auto& [name, digest] : results_) {
    if (is_unedited(name)) std::filesystem::remove(folder_ / name);
  }
}

void Journal::save() const {
  replace_file(file(), serialize({{"costs_s", costs_s_}, {"results", results_}}));
}

}  // namespace assay::tune
