#pragma once

#include <optional>
#include <string>

// How a run tells its study what became of it. The last word of its command is --handover=PATH, and
// it writes files of that path with these endings.

namespace assay {

namespace handover {
constexpr const char* flag = "--handover=";
constexpr const char* begun = ".begun";  ///< The record as the run begins.
constexpr const char* ended = ".ended";  ///< The record, in place of one in the output folder.
constexpr const char* fault = ".fault";  ///< The first error, even one before the run began.
/// In place of a path, for a dry run: the fault goes to standard output.
constexpr const char* by_output = "-";
}  // namespace handover

/// Does nothing without a path, or if it cannot: the message is also on standard error.
void hand_over_fault(const std::string& path, const std::string& message);

/// The message in what that wrote, if the text is such.
std::optional<std::string> fault_handed_over(const std::string& text);

}  // namespace assay
