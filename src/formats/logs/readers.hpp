#pragma once

#include "formats/logs/reader.hpp"

namespace assay::logs {

/// Hands on what all the readers find in a file's bytes, and warns of each line that looks like a
/// result and that none has understood. Throws InputError.
void read_results(std::string_view saved, const Reading& reading);

}  // namespace assay::logs
