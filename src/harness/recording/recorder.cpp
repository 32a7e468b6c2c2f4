#include "harness/recording/recorder.hpp"

#include <fmt/format.h>

#include <iostream>
#include <memory>
#include <thread>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "record/keys.hpp"
#include "record/result_files.hpp"

namespace assay {

using namespace std::chrono_literals;

constexpr const char* scratch_ending = ".notes";

bool is_lasting(const std::filesystem::path& record) {
  return !record.empty() && record.extension() != result_files::ended;
}

void Recorder::begin(Json record, const std::string& label) {
  const std::lock_guard lock(mutex_);
  if (!record_.is_null()) clock_ = {};  // A command's later runs each start the clock again.
  record_ = std::move(record);
  auto time = keys::start_time.of(record_);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  path_ = folder_ / fmt::format("{}_{}_{}_{}.json", keys::benchmark.of(record_), label, time,
                                keys::id.of(record_));
  if (!result_prefix_.empty()) path_ = result_prefix_ + result_files::ended;
  is_open_ = true;
}

std::filesystem::path Recorder::beside(const char* ending) const {
  return std::filesystem::path(path_).replace_extension(ending);
}

void Recorder::write_begun_file() const {
  const std::lock_guard lock(mutex_);
  try {
    write_new_file(beside(result_files::begun), serialize(record_));
  } catch (const EnvironmentError&) {
    // A study depends on the file. Any other run continues, and can still print its record.
    if (!result_prefix_.empty()) throw;
  }
}

std::filesystem::path Recorder::scratch_folder() const {
  const std::lock_guard lock(mutex_);
  return is_open_ ? beside(scratch_ending) : "";
}

bool Recorder::has_begun() const {
  const std::lock_guard lock(mutex_);
  return !record_.is_null();
}

void Recorder::add(const Json& part) {
  const std::lock_guard lock(mutex_);
  record_.update(part, true);
}

Json Recorder::record() const {
  const std::lock_guard lock(mutex_);
  return record_;
}

bool Recorder::is_written_elsewhere() const {
  const std::lock_guard lock(mutex_);
  std::error_code ignored;
  return was_too_late_ || (is_open_ && std::filesystem::exists(path_, ignored));
}

bool Recorder::write() {
  is_open_ = false;
  keys::wall_time_s.set(record_, clock_.elapsed_s());
  const std::string text = serialize(record_);
  // Remove the `.begun` file even if saving fails, because the record is then printed instead.
  const std::shared_ptr<void> clear_up(nullptr, [&](void* /*nothing*/) {
    std::error_code ignored;
    if (result_prefix_.empty()) std::filesystem::remove(beside(result_files::begun), ignored);
    std::filesystem::remove_all(beside(scratch_ending), ignored);
  });
  try {
    // The folder may have been removed during the run. Any error shows in the write below.
    std::error_code ignored;
    std::filesystem::create_directories(folder_, ignored);
    if (std::filesystem::exists(path_, ignored) || !write_new_file(path_, text)) return false;
  } catch (const EnvironmentError&) {
    unprinted_ = text;
    throw;
  }
  if (print_) unprinted_ = text;
  return true;
}

std::filesystem::path Recorder::finish() {
  const std::lock_guard lock(mutex_);
  try {
    // The file name is already in use only if another rank has just reported an error.
    while (!write()) {
      path_.replace_filename(path_.stem().string() + "+" + path_.extension().string());
    }
  } catch (const EnvironmentError& error) {
    if (!result_prefix_.empty()) throw;  // The study will repeat the run.
    throw EnvironmentError(std::string(error.what()) + "; the record is on standard output");
  }
  return path_;
}

void Recorder::close() {
  const std::lock_guard lock(mutex_);
  is_open_ = false;
}

std::filesystem::path Recorder::abandon(RunStatus status, const std::string& message,
                                        const std::vector<RankFailure>& failures) {
  const std::lock_guard lock(mutex_);
  if (!is_open_) return {};
  keys::status.set(record_, status);
  keys::message.set(record_, message);
  for (const auto& [rank, host, state] : failures) {
    record_["machine"]["troubles"].push_back({{"rank", rank}, {"host", host}, {"state", state}});
  }
  try {
    was_too_late_ = !write();
    return was_too_late_ ? std::filesystem::path() : path_;
  } catch (const EnvironmentError&) {
    return {};  // The record will be printed. The original error is the one to report.
  }
}

void Recorder::print() {
  const std::lock_guard lock(mutex_);
  if (unprinted_.empty()) return;
  // Open MPI 5 can splice part of a line of standard output into a message that it reads at the
  // same time, so pause before and after the record.
  const auto let_the_launcher_read = [] { std::this_thread::sleep_for(50ms); };
  let_the_launcher_read();
  std::cout << std::exchange(unprinted_, {}) << std::flush;
  let_the_launcher_read();
}

}  // namespace assay
