#include "results/check/heat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/statistics.hpp"
#include "results/check/best_group.hpp"

namespace assay::check {
namespace {

using namespace dataset;

/// A GPU is hot if it is clamp(5 sigma, 15 C, 20 C) above the coolest group. A rack is warmer at
/// its top, and an aisle at its end.
constexpr MarginRule heat_margin = {14.99, 19.99, 3};
/// Where the design may explain a higher temperature, a GPU fails only from this temperature on.
constexpr double too_hot_c = 85;
/// A GPU is warm if it is this far above the coolest group.
constexpr double warm_c = 10;

/// One device in all its runs of one workload.
struct DeviceReadings {
  const RecordedRun* run;
  Place place;
  std::vector<double> peaks_c;
  bool has_readings = false;
};
using LikeDevices = std::map<std::pair<std::string, std::string>, DeviceReadings>;

std::map<Fields, LikeDevices> readings_by_workload(const Hosts& hosts) {
  std::map<Fields, LikeDevices> groups;
  for (const RecordedRun* run : hosts.fleet().runs()) {
    if (!run->has_finished() || run->per_device.is_imported) continue;
    Fields workload =
        without(hosts.fleet().workload_of(*run), {"gpu", "gpus", "nodes", "ranks", "grid"});
    for (const Fields& device : run->per_device.devices) {
      const Place place{exact_text(value_of(device, "host")), exact_text(value_of(device, "uuid"))};
      if (std::ranges::count(hosts[place.host].runs, run) == 0) continue;
      workload["gpu"] = value_of(device, "name");
      workload["group"] = hosts.partition_of(place.host);
      DeviceReadings& readings =
          groups[workload]
              .try_emplace({place.host, place.gpu}, DeviceReadings{run, place})
              .first->second;
      readings.has_readings = readings.has_readings || device.contains("has_sensor");
      const double peak_c = number_of(device, "max_temperature_c");
      if (!std::isnan(peak_c) && !place.gpu.empty()) readings.peaks_c.push_back(peak_c);
    }
  }
  return groups;
}

Verdict verdict_on_readings(const Fleet& fleet, const DeviceReadings& readings) {
  Verdict verdict = fleet.verdict_on(*readings.run, "sensors");
  verdict.places = {readings.place};
  verdict.subject =
      fmt::format("{} ({})", subject_of(readings.place), exact_text((*readings.run)["file"]));
  return verdict;
}

void report_silent_devices(const Hosts& hosts, const LikeDevices& devices, Verdicts& verdicts) {
  const auto read =
      std::ranges::count_if(devices, [](const auto& entry) { return entry.second.has_readings; });
  if (2 * read < std::ssize(devices)) return;
  for (const auto& [key, readings] : devices) {
    // A GPU that has never given a reading lacks evidence, which evidence_verdicts() reports.
    const auto& gpus = hosts[key.first].gpus;
    const auto gpu = gpus.find(key.second);
    if (readings.has_readings || (gpu != gpus.end() && !gpu->second.contains("max_temperature_c")))
      continue;
    Verdict& verdict = verdicts.emplace_back(verdict_on_readings(hosts.fleet(), readings));
    verdict.status = Verdict::Status::warning;
    verdict.is_missing = true;
    verdict.message = fmt::format(
        "no sensor was read, but {} of {} comparable devices have readings", read, devices.size());
  }
}

void report_hot_gpus(const Hosts& hosts, const LikeDevices& devices, Verdicts& verdicts) {
  // Each GPU is in three sets: all GPUs, those of its slot, and those of its slot in its group.
  using SetKey = std::pair<int, std::string>;
  const auto sets_of = [&](const Place& place) {
    const int slot = hosts[place.host].slot_of(place.gpu);
    return std::array{SetKey{-2, ""}, SetKey{slot, ""},
                      SetKey{slot, "group " + hosts.fleet().group_of(place.host)}};
  };
  std::map<SetKey, std::vector<Contender>> sets;
  for (const auto& [key, readings] : devices) {
    if (readings.peaks_c.empty()) continue;
    for (const SetKey& set : sets_of(readings.place))
      sets[set].push_back(
          {-median(readings.peaks_c), key.first, !hosts[key.first].is_retested_alone});
  }
  std::map<SetKey, BestGroup> coolest;
  for (const auto& [set, contenders] : sets) coolest[set] = best_group(contenders, heat_margin);
  for (const auto& [key, readings] : devices) {
    if (readings.peaks_c.empty()) continue;
    const double peak_c = median(readings.peaks_c);
    const auto [all, slot, group] = sets_of(readings.place);
    const bool has_same_slot = sets[slot].size() > 1;
    const SetKey& set = has_same_slot ? slot : all;
    const BestGroup& best = coolest[set];
    if (!best.is_outlier(-peak_c)) continue;
    const bool may_be_design = !has_same_slot || 2 * best.size < sets[set].size() ||
                               (sets[group].size() > 1 && !coolest[group].is_outlier(-peak_c));
    Verdict& verdict = verdicts.emplace_back(verdict_on_readings(hosts.fleet(), readings));
    // On a first node, several warm GPUs are most likely the rear row.
    const auto is_warm = [&](const Contender& gpu) { return gpu.value < best.median - warm_c; };
    const bool is_rear_row = !has_same_slot && std::ranges::count_if(sets[all], is_warm) > 1;
    if (may_be_design && peak_c < too_hot_c)
      verdict.status = is_rear_row ? Verdict::Status::note : Verdict::Status::warning;
    verdict.message =
        fmt::format("the temperature of {:.0f} C is {:.0f} C above the median of {}{}", peak_c,
                    peak_c + best.median, best.size, has_same_slot ? " in the same slot" : "");
  }
}

}  // namespace

Verdicts heat_verdicts(const Hosts& hosts) {
  Verdicts verdicts;
  for (const auto& [workload, devices] : readings_by_workload(hosts)) {
    report_hot_gpus(hosts, devices, verdicts);
    report_silent_devices(hosts, devices, verdicts);
  }
  return verdicts;
}

}  // namespace assay::check
