#pragma once

#include <optional>
#include <string>

// The result files through which a run reports to the study that started it. The study appends
// --handover=PATH to the command, and the run writes files named PATH plus the extensions below.

namespace assay {

namespace result_files {
constexpr const char* flag = "--handover=";
/// The record at the start of the run. Runs outside a study write this file too.
constexpr const char* begun = ".begun";
/// The final record. The run then writes none in the output folder.
constexpr const char* ended = ".ended";
/// The first error, even if it came before the run began.
constexpr const char* error = ".fault";
/// Why the record could not be written. The file may be empty if the disk is full.
constexpr const char* unsaved = ".unsaved";
/// What the run's nodes lack: its --transport, or its benchmark for their GPUs. A transport that
/// exists and fails its test leaves no such file.
constexpr const char* unavailable = ".unavailable";
/// A PATH that sends the error to standard output instead of a file. For dry runs.
constexpr const char* standard_output = "-";
}  // namespace result_files

// These write the `.fault`, the `.unsaved` and the `.unavailable` file. They do nothing if `path`
// is empty or the write fails, as the message is also on standard error.

void write_error_file(const std::string& path, const std::string& message);

void write_unsaved_file(const std::string& path, const std::string& message);

void write_unavailable_file(const std::string& path, const std::string& message);

/// Extracts the message from the text that write_error_file wrote. Nothing for any other text.
std::optional<std::string> parse_error_file(const std::string& text);

}  // namespace assay
