#pragma once

#include "study/run/context.hpp"

namespace assay::study {

/// The resources of one node. A member is 0 or empty if it is unknown.
struct NodeResources {
  double cores = 0;
  double memory_bytes = 0;
  std::string cpu_model;
};

/// What each command that planning has run has printed.
using PlanningOutputs = std::map<Words, CapturedOutput>;

/// Validates each point by a dry run of its benchmark, and fills in its estimate and its default
/// timeout. A point that the site is too small for gets a warning, or is dropped
/// if it is optional. `here` describes this machine. Throws InputError.
void plan_study(Study& study, const NodeResources& here, const Context& context);
/// The same, for a caller that plans repeatedly. A command that is in `outputs` is not run again.
void plan_study(Study& study, const NodeResources& here, const Context& context,
                PlanningOutputs& outputs);

/// Matches the planned points with those of the folder. A program's files are a part of its points'
/// identity, so this comes after the builds. Throws InputError or EnvironmentError.
void identify_points(Study& study, bool is_dry_run, const Context& context);

}  // namespace assay::study
