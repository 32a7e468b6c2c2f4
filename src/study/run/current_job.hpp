#pragma once

#include <optional>
#include <string>

#include "study/run/supervisor.hpp"
#include "study/spec/site.hpp"

namespace assay::study {

/// The batch job or the interactive allocation that this process runs in.
struct CurrentJob {
  const Scheduler* scheduler;
  std::string id;  ///< Empty if the scheduler does not tell it.

  /// The job's nodes that are down or do not respond. Empty if the scheduler does not answer.
  Words lost_nodes(const Site& site, const Supervisor& supervisor) const;
  /// Whether the job is past its time limit, although it has not yet been told to end.
  bool is_out_of_time(const Site& site, const Supervisor& supervisor) const;
  /// Throws EnvironmentError if the scheduler says that the job has another number of nodes.
  void require_nodes(int nodes) const;
};

/// On a site that submits jobs, only the job itself makes runs, so there is always a job. On any
/// other site, the job is found by the variables of the schedulers that Assay ships.
std::optional<CurrentJob> current_job(const Site& site);

}  // namespace assay::study
