#include "study/plan/conditions.hpp"

#include <algorithm>

#include "base/hostlist.hpp"
#include "study/run/launch.hpp"

namespace assay::study {
namespace {

/// Leaves out the options that decide only who pays, when a job starts and who hears of it.
Words scoring_options(const Words& options, const Words& harmless) {
  Words kept;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string name = options[i].substr(0, options[i].find('='));
    if (std::ranges::count(harmless, name) == 0) {
      kept.push_back(options[i]);
    } else if (name == options[i]) {
      ++i;  // Its value is the next word.
    }
  }
  return kept;
}

}  // namespace

nlohmann::json scoring_settings(const Site& site, const PointSpec& point) {
  nlohmann::json settings = nlohmann::json::object();
  const auto add = [&](const char* key, const auto& value, const auto& usual) {
    if (value != usual) settings[key] = value;
  };
  const Site usual;
  add("scheduler", site.scheduler, usual.scheduler);
  add("launcher", site.launcher, usual.launcher);
  add("launcher_path", site.launcher_path, usual.launcher_path);
  Words launcher_options = site.launcher_words;
  std::ranges::copy(site.launcher_options, std::back_inserter(launcher_options));
  add("launcher_options", launcher_options, Words());
  add("bind", site.bind, usual.bind);
  add("modules", site.modules, usual.modules);
  add("setup", site.setup, usual.setup);
  add("cores_per_node", site.cores_per_node, usual.cores_per_node);
  add("gpus_per_node", site.gpus_per_node, usual.gpus_per_node);
  add("memory_per_node", site.memory_per_node, usual.memory_per_node);

  const BatchOptions& batch = site.batch;
  const bool on_gpus = wants_gpus(site, point);
  add("partition", batch.partition_for(on_gpus), usual.batch.partition);
  add("exclusive", batch.exclusive, usual.batch.exclusive);
  if (on_gpus) add("gpu_type", batch.gpu_type, usual.batch.gpu_type);
  Words options = site.scheduler_words;
  std::ranges::copy(batch_options(site, point), std::back_inserter(options));
  add("options", scoring_options(options, site.the_scheduler().neutral_options), Words());
  return settings;
}

nlohmann::json site_conditions(const Site& site, const PointSpec& point) {
  return {{"site", scoring_settings(site, point)},
          {"variables", variables_of(site, point)},
          {"hosts", point.host.empty() ? compress_hosts(planned_hosts(site, point)) : ""}};
}

std::string changed_condition(const nlohmann::json& stored, const nlohmann::json& planned) {
  for (const auto& [key, words] : {std::pair{"site", "site settings"},
                                   {"variables", "site variables"},
                                   {"hosts", "hosts"},
                                   {"hardware", "hardware"},
                                   {"threads", "number of threads"}}) {
    if (stored.contains(key) && stored[key] != planned.value(key, nlohmann::json())) return words;
  }
  return {};
}

}  // namespace assay::study
