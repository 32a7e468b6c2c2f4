#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "harness/options.hpp"
#include "record/record.hpp"

namespace assay {

/// An item of the record's `machine.troubles`: a rank that failed, was waiting or was silent.
struct RankFailure {
  int rank;
  std::string host;
  const char* state;
};

/// Whether a user will find a record at this path. A study stores the record under another name.
bool is_lasting(const std::filesystem::path& record);

/// Holds a run's record as it grows, and writes it once, however the run ends. Every rank has a
/// Recorder with the same file name, so any rank can report an error, and only the first to do so
/// writes the file. Methods are local and thread-safe.
class Recorder {
 public:
  explicit Recorder(const RunOptions& options)
      : folder_(options.output), result_prefix_(options.result_prefix), print_(options.json) {}

  /// Starts a run's record. `label` describes the run in the file's name.
  void begin(Json record, const std::string& label);
  /// Writes the record so far to a `.begun` file, which the final record replaces. Even a run ended
  /// by SIGKILL thus leaves a file. A failure to write throws EnvironmentError only in a study.
  void write_begun_file() const;
  /// A folder in which ranks can leave files for each other until the record is written. The caller
  /// creates the folder. Empty if no run is open.
  std::filesystem::path scratch_folder() const;
  /// Whether begin() has been called.
  bool has_begun() const;
  /// Merges `part` into the record, recursively for objects.
  void add(const Json& part);
  Json record() const;
  /// Whether another rank has already written this run's record.
  bool is_written_elsewhere() const;

  /// Writes the record of a finished run, and returns its path. Throws EnvironmentError.
  std::filesystem::path finish();
  /// Ends the run on a rank that does not write its record, once another rank has done so.
  void close();
  /// Writes the incomplete record with this status and message. Returns its path, or an empty path
  /// if the run has not begun, already has a record, or cannot write one.
  std::filesystem::path abandon(RunStatus status, const std::string& message,
                                const std::vector<RankFailure>& failures = {});
  /// Prints the record once on standard output, if --json asks for it or it could not be saved.
  /// Call this after the run's last message.
  void print();

 private:
  std::filesystem::path beside(const char* ending) const;
  bool write();

  mutable std::mutex mutex_;
  std::filesystem::path folder_;
  std::string result_prefix_;
  bool print_;
  Stopwatch clock_;
  std::filesystem::path path_;
  Json record_;
  std::string unprinted_;
  bool is_open_ = false;
  bool was_too_late_ = false;  ///< Another rank wrote the record before this rank tried.
};

}  // namespace assay
