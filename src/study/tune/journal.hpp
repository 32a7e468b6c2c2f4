#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace assay::tune {

/// What a tuning's folder remembers beside its study and its records. Each change is saved at once.
class Journal {
 public:
  /// Throws InputError if the folder's journal is damaged.
  explicit Journal(std::filesystem::path folder);

  /// The seconds that a run took from the budget. A record knows only the part after the launch.
  /// Nothing if no search has yet seen the run.
  std::optional<double> cost_s(const std::string& run_id) const;
  void note_cost(const std::string& run_id, double seconds);

  /// Throws InputError if the folder has a file of this name that write_result() has not written,
  /// or that has been edited since.
  void require_replaceable(const std::string& name) const;
  void write_result(const std::string& name, const std::string& text);
  /// Removes the unedited files of an earlier search, so that none passes for this one's result.
  void remove_results() const;

 private:
  std::filesystem::path file() const { return folder_ / ".study/tuning"; }
  bool is_unedited(const std::string& name) const;
  void save() const;

  std::filesystem::path folder_;
  std::map<std::string, double> costs_s_;
  /// The SHA-256 of each result, by its file's name.
  std::map<std::string, std::string> results_;
};

}  // namespace assay::tune
