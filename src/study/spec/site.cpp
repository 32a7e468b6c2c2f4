#include "study/spec/site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/units.hpp"
#include "record/settings_file.hpp"
#include "results/check/fleet.hpp"

namespace assay::study {
namespace {

/// Expands the host lists of a site file. If the file has no `hosts`, the hosts of its groups are
/// used.
Json with_hosts_expanded(Json site) {
  const check::Groups groups = check::read_groups(site);
  Json listed = site.value("hosts", Json::array());
  for (const auto& [name, members] : groups) {
    if (!site.contains("hosts")) std::ranges::copy(members, std::back_inserter(listed));
  }
  const auto hosts = about({"hosts"}, [&] { return check::read_hosts(listed); });
  const std::set<std::string> known(hosts.begin(), hosts.end());
  for (const auto& [name, members] : groups) {
    for (const std::string& host : members) {
      if (known.contains(host)) continue;
      throw SettingError({"groups", name},
                         fmt::format("the group '{}' has {}, and 'hosts' has not", name, host));
    }
  }
  site.update({{"hosts", hosts}, {"groups", groups}});
  return site;
}

/// `slurm` is another name for `batch`.
Json with_batch_options(Json site) {
  if (!site.contains("slurm")) return site;
  if (site.contains("batch")) {
    throw SettingError({"slurm"}, "'slurm' is another name for 'batch': give only one of them");
  }
  site["batch"] = Json(site["slurm"]);
  return site;
}

/// The words of the commands that start a job or a run, and the settings as NAME=VALUE.
Words starting_words(const Json& definition) {
  Words words;
  for (const char* key : {"directives", "submit", "command"}) {
    for (const Json& word : definition.value(key, Json::array()).flatten()) {
      if (word.is_string()) words.push_back(word);
    }
  }
  for (const auto& [name, value] : definition.value("settings", TemplateSettings())) {
    words.push_back(fmt::format("{}={}", name, value));
  }
  return words;
}

/// Resolves the launcher `auto`, and builds the definitions that the site file changes or brings.
void add_definitions(Site& site, const Json& file) {
  const auto changes = [&](const char* key) { return file.value(key, Json::object()); };
  site.scheduler_definition = {};
  site.launcher_definition = {};
  site.scheduler_words = starting_words(changes("scheduler_definition"));
  site.launcher_words = starting_words(changes("launcher_definition"));
  if (const bool is_custom = site.scheduler == "custom";
      is_custom || file.contains("scheduler_definition")) {
    if (!site.submits()) {
      throw SettingError({"scheduler_definition"},
                         "'scheduler' must name the scheduler that this changes, or be 'custom'");
    }
    site.scheduler_definition = changed_scheduler(is_custom ? Scheduler() : site.the_scheduler(),
                                                  changes("scheduler_definition"));
  }
  if (site.launcher == "auto" && site.submits()) site.launcher = site.the_scheduler().launcher;
  if (const bool is_custom = site.launcher == "custom";
      is_custom || file.contains("launcher_definition")) {
    if (site.launcher == "auto" || site.launcher == "direct") {
      throw SettingError({"launcher_definition"},
                         "'launcher' must name the launcher that this changes, or be 'custom'");
    }
    site.launcher_definition =
        changed_launcher(is_custom ? Launcher() : site.the_launcher(),
                         changes("launcher_definition"), site.the_scheduler());
  }
}

/// Refuses a request that the scheduler or the launcher would silently ignore or misread. `batch`
/// is the key under which the file has its batch options.
void validate_requests(const Site& site, const std::string& batch) {
  if (!site.submits()) {
    if (site.hosts.empty() || placeholders_of(site.the_launcher().command).contains("host")) return;
    throw SettingError({"hosts"},
                       "the launcher's command has no {host}, so it cannot choose hosts");
  }
  const Scheduler& scheduler = site.the_scheduler();
  std::set<std::string> used = placeholders_of(scheduler.directives);
  used.merge(placeholders_of(scheduler.submit));
  const auto require_use = [&](const Words& keys, const char* placeholder, bool is_given) {
    if (!is_given || used.contains(placeholder)) return;
    throw SettingError(keys,
                       fmt::format("'{}' would be ignored, as no directive has {{{}}}: remove "
                                   "it, or add a directive in 'scheduler_definition'",
                                   keys.back(), placeholder));
  };
  require_use({"hosts"}, "host", !site.hosts.empty());
  require_use({batch, "account"}, "account", !site.batch.account.empty());
  require_use({batch, "partition"}, "partition", !site.batch.partition.empty());
  require_use({batch, "gpu_partition"}, "partition", !site.batch.gpu_partition.empty());
  require_use({batch, "gpu_type"}, "gpu_type", !site.batch.gpu_type.empty());
  if (!matches_in_lines(scheduler.ambiguous_time, site.batch.time).empty()) {
    throw SettingError({batch, "time"},
                       fmt::format("the time '{}' is ambiguous with {}: write it as H:MM:SS",
                                   site.batch.time, scheduler.title));
  }
}

/// Whether the site's scheduler can give a job whole nodes. A record must not say that it has done
/// so otherwise.
bool can_be_exclusive(const Site& site) {
  const Scheduler& scheduler = site.the_scheduler();
  if (scheduler.exclusive_by_cores) return site.cores_per_node > 0;
  return placeholders_of(scheduler.directives).contains("exclusive") ||
         placeholders_of(scheduler.submit).contains("exclusive");
}

Site site_of(const Json& file, const std::string& mpi) {
  auto site = nlohmann::json(with_hosts_expanded(with_batch_options(file))).get<Site>();
  if (site.mpi.empty()) site.mpi = mpi;
  add_definitions(site, file);
  const std::string batch = file.contains("slurm") ? "slurm" : "batch";
  validate_requests(site, batch);
  if (!can_be_exclusive(site)) {
    if (file.value(batch, Json::object()).value("exclusive", false)) {
      throw SettingError({batch, "exclusive"},
                         site.the_scheduler().exclusive_by_cores
                             ? "'exclusive' needs 'cores_per_node', so that jobs ask for all cores"
                             : "'exclusive' would be ignored, as no directive has {?exclusive}");
    }
    site.batch.exclusive = false;
  }
  return site;
}

void validate_site(const Site& site) {
  for (const std::string& host : site.hosts) {
    if (!host.starts_with('-') && host.find(' ') == host.npos) continue;
    throw SettingError({"hosts"}, "'" + host + "' is not a host's name");
  }
  for (const auto& [name, value] : site.environment) require_variable_name(name);
  if (!site.memory_per_node.empty()) {
    about({"memory_per_node"}, [&] {
      if (MemoryAmount(site.memory_per_node).is_share()) {
        throw InputError("memory_per_node must be a size, such as 256GB");
      }
    });
  }
  if (site.launcher == "direct" && !site.hosts.empty() && !site.submits()) {
    throw SettingError({"launcher"},
                       "the launcher 'direct' cannot reach other hosts: use mpirun or srun");
  }
}

}  // namespace

void require_variable_name(const std::string& name) {
  const bool is_one =
      !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
      std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  if (!is_one) throw SettingError({"environment", name}, "'" + name + "' is not a variable's name");
}

const Scheduler& Site::the_scheduler() const {
  if (has_own_scheduler()) return scheduler_definition;
  const std::string& name = submits() ? scheduler : the_launcher().scheduler;
  return shipped_schedulers().at(name.empty() ? "sbatch" : name);
}

const Launcher& Site::the_launcher() const {
  if (has_own_launcher()) return launcher_definition;
  const auto& shipped = shipped_launchers();
  return shipped.at(shipped.contains(launcher) ? launcher
                                               : "mpirun/" + (mpi.empty() ? "openmpi" : mpi));
}

/// Parses the time formats of Slurm, which a site file uses with every scheduler: M, M:S and H:M:S,
/// or D-H, D-H:M and D-H:M:S.
double BatchOptions::time_s() const {
  std::istringstream text(time);
  double seconds = 0;
  double unit_s = 60;
  if (std::ranges::count(time, ':') == 2) unit_s = 3600;
  for (double number = 0; text >> number;) {
    const bool is_days = text.get() == '-';
    seconds += number * (is_days ? 86400 : unit_s);
    unit_s = is_days ? 3600 : unit_s / 60;
  }
  return seconds;
}

std::string site_warning(const Site& site) {
  const Scheduler& scheduler = site.the_scheduler();
  const std::set<std::string> used = placeholders_of(scheduler.directives);
  const bool counts_cores = used.contains("cores") || used.contains("total_cores");
  if (!site.submits() || !counts_cores || site.cores_per_node > 0) return {};
  return "the site file has no cores_per_node, so a point without threads asks for one core for "
         "each rank" +
         std::string(scheduler.exclusive_by_cores ? ", and jobs share their nodes" : "");
}

Site read_site(const std::optional<std::string>& file, const std::string& mpi,
               const std::string& clusters) {
  Site site{.mpi = mpi};
  if (file) {
    const SettingsFile settings(*file, site_schema_text());
    try {
      site = site_of(settings.json(), mpi);
      validate_site(site);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", settings.where(place_of(error)), error.what()));
    }
  }
  // A variable that chooses the cluster becomes an option that is stored with each job, so the job
  // is still found after the environment has changed.
  const Scheduler& scheduler = site.the_scheduler();
  if (site.submits() && !scheduler.cluster_variable.empty()) {
    BatchOptions& batch = site.batch;
    batch.clusters = environment_variable(scheduler.cluster_variable.c_str()).value_or(clusters);
    if (!batch.clusters.empty()) {
      batch.options.insert(batch.options.begin(), scheduler.cluster_option + batch.clusters);
    }
  }
  return site;
}

}  // namespace assay::study
