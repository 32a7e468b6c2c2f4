#include "results/dataset/device_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "record/description.hpp"
#include "record/keys.hpp"

namespace assay::dataset {
namespace {

/// The keys of a `machine.gpus` entry that become columns under the same name.
constexpr std::array gpu_keys = {"index",
                                 "uuid",
                                 "name",
                                 "pci_address",
                                 "serial",
                                 "vbios",
                                 "driver",
                                 "driver_release",
                                 "memory_bytes",
                                 "power_limit_w",
                                 "pcie_generation",
                                 "pcie_width",
                                 "pcie_max_width",
                                 "nvlinks_up",
                                 "nvlinks_down",
                                 "remapped_rows_corrected",
                                 "remapped_rows_uncorrected",
                                 "remaps_pending",
                                 "remaps_failed"};

/// The keys of a `telemetry.devices` entry that become columns under the same name.
constexpr std::array link_keys = {"pcie_replays", "nvlink_errors", "nvlink_recoveries",
                                  "pcie_load_generation", "pcie_load_width"};

/// Adds a number to a cell, which starts at 0. A sum of integers stays an integer.
void add_to(Fields& fields, const std::string& name, const Json& value) {
  if (!value.is_number()) return;
  const double sum = std::fmax(0, number_of(fields, name)) + value.get<double>();
  put(fields, name, value.is_number_integer() ? Json(std::llround(sum)) : Json(sum));
}

/// Whether `name` occurs in `text` as a whole word.
bool mentions(std::string_view text, const std::string& name) {
  const auto is_in_a_name = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 ||
                                text[at] == '-' || text[at] == '_');
  };
  for (std::size_t at = 0; !name.empty() && (at = text.find(name, at)) != text.npos; ++at) {
    if (!is_in_a_name(at - 1) && !is_in_a_name(at + name.size())) return true;
  }
  return false;
}

/// The parts of a record that Expectations reads.
Json expectation_inputs(Node record) {
  Json inputs = {{"run", Json::object()}};
  for (const char* key : Expectations::used_keys) {
    const Json value = record[key].value();
    inputs[key] = value.is_object() ? Json::parse(record[key].text(), nullptr, false) : value;
  }
  if (!record["run/source"].is_null()) inputs["run"]["source"] = Json::object();
  return inputs;
}

/// The items of a list as words, or null if there are none.
Json words_in(Node list) {
  Names words;
  for (const Node item : list.items()) words.push_back(item.text());
  return words.empty() ? Json() : Json(fmt::format("{}", fmt::join(words, " ")));
}

std::string only_host_of(Node record, const RecordedRun& run) {
  if (!run.hosts.empty() || run["nodes"] > 1) return run.hosts.size() == 1 ? run.hosts[0] : "";
  // A prefix such as "3" or "[1,0]" names a rank.
  const std::string origin = record["run/source/origin"].text();
  const bool is_host = !origin.empty() && std::isalpha(static_cast<unsigned char>(origin[0])) != 0;
  return is_host ? origin : exact_text(run["tag_host"]);
}

std::vector<RateSample> timeline_of(Node samples) {
  const std::vector<Node> times = samples["time_s"].items();
  const std::vector<Node> rates = samples["gflop_per_s"].items();
  std::vector<RateSample> timeline;
  for (std::size_t i = 0; i < std::min(times.size(), rates.size()); ++i) {
    const Json time_s = times[i].value();
    const Json rate = rates[i].value();
    if (time_s.is_number() && rate.is_number()) timeline.push_back({time_s, rate});
  }
  return timeline;
}

class DeviceDataReader {
 public:
  DeviceDataReader(Node record, const RecordedRun& run)
      : record_(record), run_(run), run_hosts_(run.hosts.begin(), run.hosts.end()) {}

  PerDeviceData read() {
    data_.only_host = only_host_of(record_, run_);
    data_.is_imported = !record_["run/source"].is_null() && record_["machine/hosts"].is_null();
    if (!data_.only_host.empty()) run_hosts_.insert(data_.only_host);
    read_site();
    read_machine();
    read_sensors();
    read_ports();
    read_tested_devices();
    read_ranks();
    read_links();
    if (run_.counts() && data_.parts.empty()) add_whole_run_rate();
    read_failures();
    read_answers();
    data_.expected_score = expectations_.of_score();
    for (const Node cause : record_["expectation/causes"].items()) {
      data_.causes.push_back(cause["message"].text());
    }
    data_.has_planned_hosts = !record_[keys::planned_hosts.path()].is_null();
    return std::move(data_);
  }

 private:
  /// The row of a device, which is created if need be. An imported log may give only a GPU's index,
  /// without a host or a UUID. With neither UUID nor index, the row is that of the host's CPUs.
  Fields& device(const std::string& host, const std::string& uuid, const Json& index = {}) {
    const std::string name = uuid.empty() ? exact_text(index) : uuid;
    const auto [entry, is_new] = rows_.try_emplace({host, name}, data_.devices.size());
    if (!is_new) return data_.devices[entry->second];
    Fields& row = data_.devices.emplace_back(Fields{{"kind", name.empty() ? "cpu" : "gpu"}});
    if (!host.empty()) row["host"] = host;
    if (!uuid.empty()) row["uuid"] = uuid;
    put(row, "index", index);
    return row;
  }

  std::string host_of(Node entry) const {
    return entry["host"].is_null() ? data_.only_host : entry["host"].text();
  }

  Names all_hosts() const { return data_.only_host.empty() ? run_.hosts : Names{data_.only_host}; }

  void read_site() {
    put(data_.site, "gpus", record_["run/site/gpus_per_node"].value());
    try {
      const Node memory = record_["run/site/memory_per_node"];
      if (!memory.is_null()) put(data_.site, "memory_bytes", MemoryAmount(memory.text()).bytes(0));
    } catch (const InputError&) {
      // A published record may have withheld the text.
      data_.site.erase("memory_bytes");
    }
  }

  void read_machine() {
    for (const Node gpu : record_["machine"].all_of("gpus")) {
      if (!run_hosts_.contains(host_of(gpu))) continue;
      has_gpus_ = true;
      // A log of nccl-tests has no UUIDs, and each of its ranks may see its GPU as index 0.
      const Json place = gpu["pci_address"].text() + " " + gpu["index"].text();
      Fields& row =
          device(host_of(gpu), gpu["uuid"].text(), gpu["uuid"].is_null() ? place : Json());
      row.erase("index");
      for (const char* key : gpu_keys) put(row, key, gpu[key].value());
    }
    for (const Node host : record_["machine"].all_of("hosts")) {
      const std::string name = host["name"].text();
      Fields& facts = data_.hosts.emplace_back(Fields{{"host", name}});
      put(facts, "cpu", host["cpu_model"].value());
      for (const char* key : {"os", "cores", "memory_bytes"}) put(facts, key, host[key].value());
      if (has_gpus_) continue;
      put(device(name, ""), "name", host["cpu_model"].value());
      put(device(name, ""), "memory_bytes", host["memory_bytes"].value());
    }
  }

  void read_sensors() {
    for (const Node reason : record_["telemetry/throttle_reasons"].items()) {
      data_.throttle_reasons.push_back(reason.text());
    }
    for (const Node sensor : record_["telemetry"].all_of("devices")) {
      const bool is_gpu = sensor["kind"].text() == "gpu";
      if (sensor["kind"].text() == "edac") read_memory_errors(sensor);
      if (!run_hosts_.contains(sensor["host"].text()) || (has_gpus_ && !is_gpu)) continue;
      Fields& row = device(sensor["host"].text(), is_gpu ? sensor["id"].text() : "");
      for (const char* key : {"energy_j", "mean_power_w", "ecc_corrected", "ecc_uncorrected"}) {
        add_to(row, key, sensor[key].value());
      }
      put(row, "power_limit_w", sensor["power_limit_w"].value());
      put(row, "max_temperature_c", sensor["temperature_c/max"].value());
      for (const char* key : link_keys) put(row, key, sensor[key].value());
      row["has_sensor"] = true;
      put(row, "sensor_time_s", sensor["time_s"].value());
      Names reasons;
      for (const auto& [reason, time_s] : sensor["throttled_s"].members()) {
        reasons.push_back(reason);
        put(row, std::string(throttled_prefix) + reason, time_s.value());
      }
      if (!reasons.empty()) row["throttle_reasons"] = fmt::format("{}", fmt::join(reasons, " "));
      put(row, "xid_events", words_in(sensor["xid_events"]));
    }
  }

  void read_memory_errors(Node sensor) {
    for (const char* key : {"ecc_corrected", "ecc_uncorrected"}) {
      if (!(sensor[key].value() > 0)) continue;
      for (Fields& host : data_.hosts) {
        if (host["host"] == sensor["host"].text()) add_to(host, key, sensor[key].value());
      }
    }
  }

  void read_ports() {
    for (const Node port : record_["telemetry"].all_of("ports")) {
      if (!run_hosts_.contains(port["host"].text())) continue;
      Fields& row = data_.ports.emplace_back();
      for (const auto& [key, value] : port.members())
        put(row, key, key == "saturated" ? words_in(value) : value.value());
      row["host"] = port["host"].text();
      if (row.contains("state"))
        put(row, "active_gbit_per_s",
            row["state"] == "ACTIVE" ? value_of(row, "rate_gbit_per_s") : Json(0));
    }
  }

  /// The name of a host or GPU in verdicts. If an imported log names no host, the log's file name
  /// stands for the host.
  std::string part_name(const std::string& host, const std::string& gpu) const {
    const std::string file = record_[keys::source_file.path()].text();
    const std::string origin = record_["run/source/origin"].text();
    const std::string place = !host.empty()    ? host
                              : origin.empty() ? file
                                               : fmt::format("{} in {}", origin, file);
    return place.empty() || gpu.empty() ? place : place + " " + gpu;
  }

  void add_part(PartRate part, Expectation expected) {
    part.expected = std::move(expected);
    std::erase_if(part.places, [](const Place& place) { return place.host.empty(); });
    if (!part.part.empty()) data_.parts.push_back(std::move(part));
  }

  /// The model of a tested device. If a log does not name it, the result matches only the devices
  /// of the same log, or no other device if the log lists several models.
  std::string model_of(Node entry, const std::string& part) const {
    if (!entry["name"].is_null()) return entry["name"].text();
    const bool is_mixed = exact_text(run_["gpu"]).find(list_separator) != std::string::npos;
    return "unknown in " + (is_mixed ? part : record_[keys::source_file.path()].text());
  }

  /// Reads the devices of a burn or a memory test. A healthy device has a valid rate even if
  /// another device failed the run.
  void read_tested_devices() {
    const std::vector<Node> entries = record_.all_of("devices");
    std::map<std::string, std::string> host_of_gpu;
    for (const Node gpu : record_["machine"].all_of("gpus"))
      host_of_gpu[gpu["uuid"].text()] = host_of(gpu);
    host_of_gpu.erase("");
    for (const Node entry : entries) {
      std::string uuid = entry["uuid"].text();
      const std::string host = entry["host"].is_null() && host_of_gpu.contains(uuid)
                                   ? host_of_gpu[uuid]
                                   : host_of(entry);
      const Expectation expected = expectations_.of_device(entry["host"].text(), uuid);
      // A log that has been redacted has the same UUID for all GPUs.
      const auto has_uuid = [&](Node other) { return other["uuid"].text() == uuid; };
      if (entry["host"].is_null() && std::ranges::count_if(entries, has_uuid) > 1) uuid.clear();
      const std::string label =
          uuid.empty() && entry["host"].is_null() ? "GPU " + entry["index"].text() : "";
      const std::string verdict = entry["verdict"].text();
      const Json rate =
          entry[entry["gflop_per_s"].is_null() ? "gbyte_per_s" : "gflop_per_s"].value();
      Fields& row = device(host, uuid, entry["index"].value());
      add_to(row, "rate", rate);
      put(row, "name", entry["name"].value());
      if (!row.contains("index")) put(row, "index", entry["index"].value());
      if (verdict != "ok" || !row.contains("verdict")) row["verdict"] = verdict;
      if (verdict != "ok" && verdict != "unfinished" && !host.empty()) {
        const std::string message = entry["message"].text();
        data_.places.push_back(
            {host, uuid,
             fmt::format("the {}'s verdict{} is '{}'{}{}", exact_text(run_["benchmark"]),
                         label.empty() ? "" : " on " + label, verdict, message.empty() ? "" : ": ",
                         message)});
      }
      if (!rate.is_number() || !run_.has_finished() || verdict != "ok") continue;
      PartRate part{.part = part_name(host, uuid + label),
                    .rate = rate,
                    .places = {{host, uuid}},
                    .label = label};
      part.model = model_of(entry, part.part);
      if (record_["parameters/duty"].is_null()) part.timeline = timeline_of(entry["samples"]);
      add_part(std::move(part), expected);
    }
  }

  /// Reads the rate of each rank of a STREAM run.
  void read_ranks() {
    std::map<std::string, std::string> gpu_of_rank;
    for (const Node rank : record_["machine/ranks"].items()) {
      gpu_of_rank[rank["rank"].text()] = rank["gpu"].text();
    }
    for (const Node rank : record_.all_of("ranks")) {
      const std::string host = rank["host"].text();
      const auto first = gpu_of_rank.find(rank["rank"].text());
      const std::string uuid = first != gpu_of_rank.end() ? first->second : rank["gpu"].text();
      const Json rate = rank["gbyte_per_s"][record_[keys::score_kernel.path()].text()].value();
      if (!rate.is_number() || !run_.has_passed()) continue;
      add_to(device(host, uuid), "rate", rate);
      add_part({part_name(host, uuid), "", rate, {{host, uuid}}},
               expectations_.of_device(host, uuid));
    }
  }

  /// Reads a run of `assay links`. Each GPU gets the median rate of its host links and of its P2P
  /// links, so that it can be compared with the GPUs of other runs.
  void read_links() {
    for (const Node finding : record_["findings"].items()) {
      Finding link_finding{.message = finding["message"].text()};
      for (const Node end : finding["ends"].items()) {
        link_finding.places.push_back({end["host"].text(), end["uuid"].text()});
      }
      if (!link_finding.places.empty()) data_.findings.push_back(link_finding);
    }
    std::map<std::tuple<std::string, std::string, std::string>, std::vector<double>> rates;
    for (const Node link : record_["links"].items()) {
      const std::string kind = link["kind"].text();
      const Json rate = link["gbyte_per_s"].value();
      if (kind == "pair" || !rate.is_number() || !run_.has_passed()) continue;
      for (const std::string end : {"from", "to"}) {
        const std::string name = link[end].text();
        const std::string host = name.substr(0, name.rfind(':'));
        const std::string uuid = link[end + "_gpu"].text();
        if (uuid.empty()) continue;
        rates[{host, uuid, kind == "peer" ? kind : end + "_gpu"}].push_back(rate);
      }
    }
    for (const auto& [key, values] : rates) {
      const auto& [host, uuid, measure] = key;
      Fields& row = device(host, uuid);
      put(row, measure + "_gbyte_per_s", median(values));
      add_part({part_name(host, uuid),
                exact_text(value_of(row, "name")),
                median(values),
                {{host, uuid}},
                measure == "peer"     ? "to other GPUs"
                : measure == "to_gpu" ? "from the host"
                                      : "to the host"},
               expectations_.of_link(uuid, measure == "peer" ? measure : "host"));
    }
    if (!rates.empty() && record_[keys::score_test.path()].text() != "host") add_whole_run_rate();
  }

  /// Adds the run's score as the rate of all its hosts together, or of its only GPU.
  void add_whole_run_rate() {
    const std::string uuid = run_["gpus"] == 1 ? exact_text(run_["gpu_uuids"]) : "";
    const std::string hosts = run_.hosts.empty() ? data_.only_host : exact_text(run_["hosts"]);
    PartRate whole{part_name(hosts, uuid), "", run_["score"]};
    for (const std::string& host : all_hosts()) whole.places.push_back({host, uuid});
    if (data_.devices.size() == 1) put(data_.devices.front(), "rate", whole.rate);
    add_part(whole, expectations_.of_score());
  }

  void read_answers() {
    for (const Description* benchmark : descriptions()) {
      if (run_["benchmark"] != benchmark->name) continue;
      for (const std::string& path : benchmark->answers) {
        const Node node = record_[path];
        if (node.is_null()) continue;
        for (const Node item : node.value().is_array() ? node.items() : std::vector{node}) {
          const Json value = item.value();
          data_.answers[path].push_back(value.is_number() ? value.get<double>() : no_figure);
        }
      }
    }
  }

  /// Reads the failed checks, and finds the hosts that caused a failure: those that
  /// `machine.troubles` lists or, failing that, those that the run's message names.
  void read_failures() {
    for (const auto& [name, check] : record_["validation/checks"].members()) {
      if (check[keys::check_status.path()].text() == name_of(Check::Status::failed))
        data_.failed_checks.push_back(name);
    }
    const std::string message = exact_text(run_["message"]);
    const std::vector<Node> failures = record_["machine/troubles"].items();
    for (const Node failure : failures) {
      if (failure["state"].text() == "waiting") continue;
      data_.places.push_back({failure["host"].text(), "", message});
    }
    const bool has_no_known_cause = data_.places.empty() && failures.empty();
    for (const std::string& host : all_hosts()) {
      data_.places.push_back(
          {host, "", has_no_known_cause && mentions(message, host) ? message : ""});
    }
  }

  Node record_;
  Json expectation_inputs_ = expectation_inputs(record_);
  Expectations expectations_{expectation_inputs_};
  const RecordedRun& run_;
  std::set<std::string> run_hosts_;
  bool has_gpus_ = false;
  /// Indices into `data_.devices`, by host and device name.
  std::map<std::pair<std::string, std::string>, std::size_t> rows_;
  PerDeviceData data_;
};

}  // namespace

const Names& device_columns() {
  static const Names columns = [] {
    Names all = {"host", "kind"};
    all.insert(all.end(), gpu_keys.begin(), gpu_keys.end());
    all.insert(all.end(), {"rate", "verdict", "to_gpu_gbyte_per_s", "from_gpu_gbyte_per_s",
                           "peer_gbyte_per_s", "energy_j", "mean_power_w", "max_temperature_c",
                           "throttle_reasons", "ecc_corrected", "ecc_uncorrected", "xid_events"});
    all.insert(all.end(), link_keys.begin(), link_keys.end());
    return all;
  }();
  return columns;
}

PerDeviceData read_device_data(Node record, const RecordedRun& run) {
  return DeviceDataReader(record, run).read();
}

}  // namespace assay::dataset
