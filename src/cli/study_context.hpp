#pragma once

#include <functional>
#include <optional>
#include <string>

#include "study/plan/planning.hpp"

// What the commands that run a study share.

namespace assay::cli {

study::NodeResources this_machine();

/// Reads the site file, if there is one, for the study in this folder. Throws InputError.
study::Site site_for(const std::optional<std::string>& file, const study::Folder& folder);

/// Calls `body` under a supervisor, with the context of this folder. Returns the exit status.
int in_context(const std::string& folder,
               const std::function<ExitStatus(const study::Context&)>& body);

}  // namespace assay::cli
