#pragma once

namespace assay::cli {

/// Runs any command, and returns its exit status.
int run_program(int argc, char** argv);

}  // namespace assay::cli
