#pragma once

#include <functional>

#include "harness/driver.hpp"

namespace assay {

/// Runs a benchmark command on this rank: starts MPI, places the ranks, plans the runs, and
/// executes and records each run. An error or a signal becomes a message, a record and the exit
/// status.
int run_job(const Benchmark& benchmark, Driver& driver, const RunOptions& options);

/// Collective: starts MPI only so that a single rank does `work`, such as printing a usage error.
void run_on_rank_0(const std::function<void()>& work);

}  // namespace assay
