#include "results/check/evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/hostlist.hpp"

namespace assay::check {
namespace {

using namespace dataset;

/// What the tests that passed have shown about one host.
struct HostEvidence {
  std::set<Evidence> kinds;
  std::set<std::string> rated_gpus;
  bool has_failed = false;

  bool has_rate() const { return kinds.upper_bound(Evidence::answer) != kinds.end(); }
};

std::map<std::string, HostEvidence> collect_evidence(const Verdicts& verdicts) {
  std::map<std::string, HostEvidence> found;
  for (const Verdict& verdict : verdicts) {
    if (verdict.is_outdated) continue;
    if (verdict.status == Verdict::Status::failed) {
      for (const Place& place : verdict.places)
        found[place.host].has_failed |= !verdict.is_unattributed;
      continue;
    }
    if (verdict.evidence == Evidence::none) continue;
    bool is_of_whole_run = false;
    for (const Place& place : verdict.places) {
      found[place.host].kinds.insert(verdict.evidence);
      if (verdict.evidence == Evidence::answer) continue;
      found[place.host].rated_gpus.insert(place.gpu);
      is_of_whole_run = place.gpu.empty();
    }
    if (!is_of_whole_run) continue;
    for (const Fields& device : verdict.run->per_device.devices) {
      if (device.contains("host") && device.contains("uuid"))
        found[device.at("host")].rated_gpus.insert(device.at("uuid"));
    }
  }
  return found;
}

/// Why the hardware table gave no floor to the host's GPUs, or to its CPUs if it has no GPU.
std::string why_without_floor(const Host& host) {
  std::string reason;
  for (const RecordedRun* run : host.runs) {
    if (!host.gpus.empty() && !((*run)["gpus"] > 0)) continue;
    for (const PartRate& part : run->per_device.parts) {
      if (part.expected.is_model_unknown) return part.expected.why_no_floor;
      if (!part.expected.why_no_floor.empty()) reason = part.expected.why_no_floor;
    }
  }
  return reason;
}

class EvidenceTest {
 public:
  void judge(const std::string& name, const Host& host, const HostEvidence& evidence) {
    const std::size_t before = verdicts_.size();
    const bool is_from_logs = std::ranges::all_of(
        host.runs, [](const RecordedRun* run) { return run->per_device.is_imported; });
    if (!evidence.kinds.contains(Evidence::answer)) lack({name}, "no run has checked its answer");

    const std::string reason = why_without_floor(host);
    const std::string uncompared = fmt::format(
        "the rates were compared with nothing: no comparable node ran the same workload, no limit "
        "applies, and the expected rate is unknown{}",
        reason.empty() ? "" : " because " + reason);
    if (!evidence.has_rate()) {
      lack({name}, uncompared);
    } else {
      lack_on_gpus(name, host, uncompared, [&](const Fields& gpu) {
        return !evidence.rated_gpus.contains(gpu.at("uuid"));
      });
    }
    // A log cannot show sensors, and Assay reads no sensor of a CPU that could fail it.
    const bool needs_sensors = !is_from_logs && !host.gpus.empty();
    if (needs_sensors) {
      lack_on_gpus(name, host, "no sensor was read, so heat, throttling and errors are untested",
                   [](const Fields& gpu) { return !gpu.contains("max_temperature_c"); });
    } else {
      notes_[is_from_logs
                 ? "a log has no sensor readings, so heat, throttling and errors are untested"
                 : "Assay reads no CPU temperatures, so heat is untested"]
          .push_back(name);
    }
    if (verdicts_.size() == before) pass(name, evidence, needs_sensors);
  }

  Verdicts take() {
    for (const auto& [message, hosts] : notes_) {
      Verdict& verdict = verdicts_.emplace_back(
          Verdict{"evidence", compress_hosts(hosts), Verdict::Status::note, message});
      for (const std::string& host : hosts) verdict.places.push_back({host});
    }
    return std::move(verdicts_);
  }

 private:
  void lack(const Place& place, const std::string& message) {
    verdicts_.push_back({.rule = "evidence",
                         .subject = subject_of(place),
                         .status = Verdict::Status::warning,
                         .message = message,
                         .places = {place},
                         .is_missing = true});
  }

  /// Reports each GPU that lacks something, or the host once if all its GPUs do.
  template <class Predicate>
  void lack_on_gpus(const std::string& name, const Host& host, const std::string& message,
                    const Predicate& lacks) {
    Names uuids;
    for (const auto& [uuid, gpu] : host.gpus) {
      if (lacks(gpu)) uuids.push_back(uuid);
    }
    if (!uuids.empty() && uuids.size() == host.gpus.size()) uuids = {""};
    for (const std::string& uuid : uuids) lack({name, uuid}, message);
  }

  void pass(const std::string& name, const HostEvidence& evidence, bool has_sensors) {
    static const std::map<Evidence, std::string> words = {
        {Evidence::answer, "right answers"},
        {Evidence::comparable_nodes, "comparable nodes"},
        {Evidence::hardware_table, "hardware table"},
        {Evidence::limit, "limits"}};
    Names kinds;
    for (const Evidence kind : evidence.kinds) kinds.push_back(words.at(kind));
    if (has_sensors) kinds.emplace_back("sensors");
    verdicts_.push_back({.rule = "evidence",
                         .subject = name,
                         .status = Verdict::Status::passed,
                         .message = fmt::format("{}", fmt::join(kinds, ", ")),
                         .places = {{name}},
                         .evidence = Evidence::complete});
  }

  Verdicts verdicts_;
  std::map<std::string, Names> notes_;
};

}  // namespace

Verdicts evidence_verdicts(const Hosts& hosts, const Verdicts& verdicts) {
  std::map<std::string, HostEvidence> evidence = collect_evidence(verdicts);
  EvidenceTest test;
  for (const auto& [name, host] : hosts.all()) {
    if (!evidence[name].has_failed) test.judge(name, host, evidence[name]);
  }
  return test.take();
}

}  // namespace assay::check
