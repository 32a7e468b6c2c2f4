#pragma once

#include <functional>
#include <string>

#include "base/environment.hpp"
#include "record/record.hpp"
#include "study/external/program_files.hpp"
#include "study/run/folder.hpp"
#include "study/run/supervisor.hpp"

namespace assay::study {

/// The services that all parts of a study command share.
struct Context {
  Folder folder;
  std::string program;  ///< The path of the running `assay` executable.
  Json
      build;  ///< The parts of a record's `implementation` that depend only on this build of Assay.
  const Supervisor& supervisor;
  ProgramFiles& program_files;
  std::function<void(const std::string&)> say;
  std::function<void(const std::string&)> warn;
};

}  // namespace assay::study
