#include "study/run/current_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/environment.hpp"
#include "base/hostlist.hpp"
#include "base/units.hpp"
#include "study/run/launch.hpp"

namespace assay::study {
namespace {

std::string value_of_variable(const std::string& name) {
  return environment_variable(name.c_str()).value_or("");
}

std::optional<CurrentJob> job_under(const Scheduler& scheduler) {
  const std::string id = value_of_variable(scheduler.id_variable);
  const bool is_in_job = !id.empty() && (scheduler.job_variable.empty() ||
                                         !value_of_variable(scheduler.job_variable).empty());
  return is_in_job ? std::optional(CurrentJob{&scheduler, id}) : std::nullopt;
}

/// Runs one of the scheduler's commands about the job, and returns the matches in its output.
Words ask_about_job(const CommandTemplate& command, const std::string& expression,
                    const std::string& id, const Site& site, const Supervisor& supervisor) {
  TemplateValues values = setting_values(site);
  values["id"] = text_or_none(id);
  const Words words = filled_command(command, values);
  return words.empty() ? Words() : matches_in_lines(expression, supervisor.capture(words).out);
}

/// The hosts in a variable, which holds a host list, or the path of a file whose lines each start
/// with a host.
Words hosts_in_variable(const std::string& name) {
  const std::string value = value_of_variable(name);
  if (!value.starts_with('/')) return expand_hosts({value});
  Words hosts;
  std::ifstream file(value);
  for (std::string line; std::getline(file, line);) {
    hosts.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return hosts;
}

/// A scheduler may name a host with its domain in one place, and without it in another.
bool is_same_host(const std::string& a, const std::string& b) {
  return a == b || a.starts_with(b + '.') || b.starts_with(a + '.');
}

}  // namespace

Words CurrentJob::lost_nodes(const Site& site, const Supervisor& supervisor) const {
  try {
    Words lost =
        expand_hosts(ask_about_job(scheduler->list_hosts, scheduler->down, id, site, supervisor));
    if (scheduler->hosts_variable.empty()) return lost;
    const Words own = hosts_in_variable(scheduler->hosts_variable);
    std::erase_if(lost, [&](const std::string& host) {
      return std::ranges::none_of(own, [&](const auto& name) { return is_same_host(name, host); });
    });
    return lost;
  } catch (const InputError&) {
    return {};
  }
}

bool CurrentJob::is_out_of_time(const Site& site, const Supervisor& supervisor) const {
  return !ask_about_job(scheduler->time_left, scheduler->expired, id, site, supervisor).empty();
}

void CurrentJob::require_nodes(int nodes) const {
  const std::string granted = value_of_variable(scheduler->nodes_variable);
  if (granted.empty() || granted == std::to_string(nodes)) return;
  throw EnvironmentError(
      fmt::format("the runs need {}, but {} has spread the job's cores over {}: choose a parallel "
                  "environment that gives whole nodes, and run the study again",
                  counted(nodes, "node"), scheduler->title, granted));
}

std::optional<CurrentJob> current_job(const Site& site) {
  const Scheduler& own = site.the_scheduler();
  if (site.submits()) return CurrentJob{&own, value_of_variable(own.id_variable)};
  // A launcher such as srun cannot use the nodes of another scheduler.
  if (auto job = job_under(own); job || !site.the_launcher().scheduler.empty()) return job;
  for (const auto& [name, scheduler] : shipped_schedulers()) {
    if (auto job = job_under(scheduler)) return job;
  }
  return std::nullopt;
}

}  // namespace assay::study
