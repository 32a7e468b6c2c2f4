#pragma once

#include "study/tune/request.hpp"
#include "study/tune/summary.hpp"

namespace assay::tune {

/// Validates the request, and describes the first run. Writes nothing. Throws InputError.
std::string dry_run_text(const Request& request, const study::Context& context);

/// Searches in the context's folder, or resumes the search there, and writes the winner's files.
/// Returns nothing if the search must wait for jobs and the request is not to. Throws Error.
std::optional<Summary> run(const Request& request, const study::Context& context);

}  // namespace assay::tune
