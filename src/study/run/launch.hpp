#pragma once

#include <filesystem>
#include <string>

#include "study/spec/point.hpp"
#include "study/spec/site.hpp"

// Builds the commands that start a point on a site.

namespace assay::study {

/// Quotes the words as one line of Bash, which passes them on unchanged.
std::string shell_line(const Words& words);

/// The lines of Bash that set up the site's environment. Empty if it needs none.
std::string preamble(const Site& site);

using Variables = std::map<std::string, std::string>;

/// The environment variables that the site and the study set for a point. The study's values win.
Variables variables_of(const Site& site, const PointSpec& point);

/// Formats variables as "A=1 B=2 ", to stand before a command in Bash.
std::string assignments(const Variables& variables);

/// Wraps a command so that it runs with the site's set-up and the point's variables.
Words in_environment(const Site& site, const PointSpec& point, const Words& command);

/// A command that succeeds if the program can be executed, and otherwise fails with a message.
Words search_for(const std::string& program);

/// The hosts on which the point must run. Empty if the point may run on any host.
Words planned_hosts(const Site& site, const PointSpec& point);

/// The arguments of `assay` for the point. On a site with GPUs, they include --gpus-per-node, so
/// that a run fails if it does not get its GPUs.
Words own_arguments(const Site& site, PointSpec point);

bool wants_gpus(const Site& site, const PointSpec& point);

/// What a point asks for on each of its nodes.
struct Request {
  std::string partition;
  int cores = 0;  ///< All cores of the node if the job is exclusive and their number is known.
  int gpus = 0;
};
Request request_of(const Site& site, const PointSpec& point);

/// The site's further options for the point's job.
Words batch_options(const Site& site, const PointSpec& point);

/// The scheduler's directives for the point, and then the site's further options.
Words allocation(const Site& site, const PointSpec& point);

/// A job's time limit: the site's, or else `2 * estimate + timeout + 2 min`. The limit lets one run
/// reach its timeout, because a hang would otherwise end every job without a record.
double time_limit_s(const Site& site, double estimate_s, double timeout_s);

/// The `settings` of the site's scheduler and launcher, as placeholders.
TemplateValues setting_values(const Site& site);

/// The placeholders of a command that asks for the point's nodes for so long.
TemplateValues request_values(const Site& site, const PointSpec& point, double limit_s);

/// The launcher and its options, or nothing if the point starts directly. `in_job` says whether a
/// scheduler has already granted the nodes.
Words launcher(const Site& site, const Point& point, bool in_job);

/// Puts the launcher before a command, so that each rank gets the command's words unchanged.
Words launched(const Site& site, const Point& point, bool in_job, const Words& command);

/// The command that ends ranks which have outlived their launcher, or nothing if none is needed.
Words cancel_launch(const Site& site, const Point& point, bool in_job);

/// The command of each of the point's ranks.
Words program_command(const Site& site, const Point& point, const std::string& program,
                      const std::filesystem::path& output);

/// The point's whole command with its launcher, but without its environment. For an external
/// program, it leaves out the `assay watch` wrapper.
Words run_command(const Site& site, const Point& point, bool in_job, const std::string& program,
                  const std::filesystem::path& output);

}  // namespace assay::study
