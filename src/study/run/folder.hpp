#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "record/keys.hpp"
#include "results/dataset/exclusions.hpp"
#include "results/dataset/recorded_run.hpp"
#include "study/spec/study.hpp"

namespace assay::study {

/// What the records of one trial say about its attempts.
struct History {
  int failed_attempts = 0;          ///< The attempts that ended in an error or a timeout.
  std::optional<RunStatus> status;  ///< The status of the last attempt, if there was one.
  std::string outcome;              ///< The last attempt's score in words, or why it has no score.
  double score = 0;                 ///< The last attempt's score, or 0 if it has none.
  double wall_s = 0;                ///< The last attempt's duration.
  bool is_done = false;             ///< Whether the trial has finished, or has no attempt left.
  std::filesystem::path record;
  std::string id;  ///< The last attempt's run.id.
  /// Set if the last attempt is excluded. Its score is then 0.
  std::optional<dataset::Exclusion> exclusion;

  /// Why an optional trial was left out when its turn came. It then has no record, and is done.
  std::optional<std::string> skipped;

  /// How often `study rerun` has started the trial afresh. The members above are about the attempts
  /// since then.
  int reruns = 0;
  int earlier_attempts = 0;
  /// The record of a wrong answer before the last rerun, which the rerun does not undo.
  std::filesystem::path earlier_wrong_answer;

  /// The number of the attempt that is still to be made.
  int next_attempt() const { return earlier_attempts + failed_attempts + 1; }
  const char* status_name() const {
    return skipped ? "skipped" : status ? name_of(*status) : "waiting";
  }
  /// Whether the last attempt came to its own end, with a right or a wrong answer.
  bool has_finished() const { return status && assay::has_finished(*status); }
};

/// The stored form of a study: the folder's own manifest, or the manifest of one batch job.
struct Manifest {
  Study study;
  std::vector<std::string>
      runs;  ///< The names of a job's runs. Empty in the folder's own manifest.
};

/// Reading upgrades an older manifest, and throws InputError if the file is damaged or too new.
/// Writing throws EnvironmentError.
Manifest read_manifest(const std::filesystem::path& file);
void write_manifest(const std::filesystem::path& file, const Manifest& manifest);

/// A study's output folder. The records alone say which runs are done, and each record appears
/// whole or not at all, so the runner may be killed at any moment.
class Folder {
 public:
  /// Gets the file, the columns and the whole text of each sound record that history() reads.
  using Observer =
      std::function<void(const std::filesystem::path&, const dataset::RecordedRun&, dataset::Node)>;

  explicit Folder(const std::filesystem::path& root, Observer observer = {});

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path logs() const { return root_ / "logs"; }
  std::filesystem::path manifest() const { return root_ / ".study/manifest"; }
  std::filesystem::path locks() const { return root_ / ".study/locks"; }
  std::filesystem::path jobs() const { return root_ / ".study/jobs"; }
  /// The state of each program's sources and files when its build last ran.
  std::filesystem::path builds() const { return root_ / ".study/builds"; }
  /// A copy of the study's `public_files` as they were when the study was last started.
  std::filesystem::path public_files() const { return root_ / ".study/public"; }
  /// The working folders of external programs. They are hidden, because the JSON files that those
  /// programs leave are not records.
  std::filesystem::path runs() const { return root_ / ".study/runs"; }
  /// The folder into which a run in progress writes its result files.
  std::filesystem::path work(const Trial& run) const { return root_ / ".study/work" / run.name(); }
  /// The path of a run's finished record after so many reruns. If `fault` is not 0, it is the path
  /// of the record of that failed attempt since the last rerun.
  std::filesystem::path record(const Trial& run, int fault = 0, int reruns = 0) const;
  /// The file that says why an optional trial was left out.
  std::filesystem::path skipped(const Trial& run) const {
    return root_ / (run.name() + ".skipped");
  }

  /// The name of the point that a record file belongs to, or "" if the file is no record of a
  /// study.
  static std::string point_name_of(const std::filesystem::path& record);

  /// The study as it was last started. Throws InputError if the folder holds none.
  Study study() const;
  /// Throws InputError if the folder belongs to a study with another name.
  void require_own(const Study& study) const;
  /// Creates the folder and its subfolders. Throws EnvironmentError.
  void create() const;
  /// Reads the records of a run. A damaged record counts as absent. Throws InputError if the file
  /// of an exclusion is damaged.
  History history(const Trial& run) const;

 private:
  std::filesystem::path root_;
  Observer observer_;
};

}  // namespace assay::study
