#include "results/check/health.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <set>

#include "base/backend_names.hpp"
#include "base/piped_process.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "results/check/check.hpp"
#include "results/check/nodes.hpp"

namespace assay::check {
namespace {

using namespace dataset;
namespace fs = std::filesystem;

/// The default outlier tolerance. It is wide because runs of a second are noisy, and a false alarm
/// drains a node.
constexpr double short_run_tolerance = 0.25;

/// Whether sysfs lists an NVIDIA display controller (PCI vendor 0x10de, class 0x03). This finds
/// GPUs that the driver has lost.
bool has_nvidia_gpus(const fs::path& devices) {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(devices, absent), [](const fs::path& device) {
    std::string vendor;
    std::string kind;
    std::ifstream(device / "vendor") >> vendor;
    std::ifstream(device / "class") >> kind;
    return vendor == "0x10de" && kind.starts_with("0x03");
  });
}

class HealthCheck {
 public:
  explicit HealthCheck(HealthRequest request) : request_(std::move(request)) {}

  Health run_checks() {
    std::string backend = request_.backend;
    if (backend == "auto" && request_.gpus == 0) backend = request_.host_backend;
    if (backend != request_.host_backend) count_cards();
    if (backend == "auto" &&
        (request_.gpus || health_.cards > 0 || has_nvidia_gpus(request_.pci_devices)))
      backend = any_gpu;
    // If the job has none of the node's GPUs, other jobs may be running on all of them.
    if (!has_timed_out_ && (health_.cards == 0 || request_.job_gpus != 0)) {
      run_all({{"burn", "--backend=" + backend, "--time=0.5",
                names_gpus(backend) ? "--memory=300MB" : "--memory=30MB"}});
    }
    if (const std::optional<Dataset> burn = records()) test_devices(burn->runs.front());
    if (std::optional<Dataset> all = records()) judge(std::move(*all));
    std::ranges::move(warnings_, std::back_inserter(health_.reasons));
    health_.time_s = clock_.elapsed_s();
    return std::move(health_);
  }

 private:
  void fail(const std::string& reason) {
    health_.is_healthy = false;
    health_.reasons.push_back(reason);
  }

  std::optional<Dataset> records() const {
    const auto is_record = [](const fs::path& file) { return file.extension() == ".json"; };
    if (std::ranges::none_of(fs::directory_iterator(request_.folder), is_record))
      return std::nullopt;
    Dataset found = load({request_.folder}, {}, Detail::devices);
    return found.runs.empty() ? std::nullopt : std::optional(std::move(found));
  }

  /// The host links are tested one after the other, so the default grows with the GPUs.
  double timeout_s() const {
    const int gpus = request_.job_gpus.value_or(std::max(health_.cards, request_.gpus.value_or(0)));
    return request_.timeout_s.value_or(30 + 10 * gpus);
  }

  void require_expected_count(std::int64_t gpus) {
    if (!request_.gpus || gpus == request_.gpus) return;
    fail(fmt::format("found {}, but expected {}", counted(gpus, "GPU"), *request_.gpus));
  }

  void count_cards() {
    const std::shared_future<int> cards = request_.count_cards();
    if (cards.wait_for(std::chrono::duration<double>(timeout_s())) != std::future_status::ready) {
      has_timed_out_ = true;
      return fail("counting the GPUs timed out after " + format_duration(timeout_s()));
    }
    health_.cards = cards.get();
    if (health_.cards > 0) require_expected_count(health_.cards);
  }

  /// Checks that the burn reached all GPUs that it should have. A driver silently leaves out a GPU
  /// that it cannot use.
  void require_usable(const std::vector<Fields>& gpus) {
    const int wanted = request_.job_gpus.value_or(health_.cards);
    // A process may see just one of a node's MIG instances.
    const bool has_instance = std::ranges::any_of(gpus, [](const Fields& gpu) {
      return exact_text(value_of(gpu, "uuid")).starts_with("MIG-");
    });
    if (!gpus.empty() && std::ssize(gpus) < wanted && !has_instance) {
      fail(fmt::format("only {} of {} can be used", gpus.size(), counted(wanted, "GPU")));
    }
    if (health_.cards > 0) return;
    // The partitions or tiles of a card share its PCI address.
    std::set<Json> cards;
    for (const Fields& gpu : gpus) {
      const std::string address = exact_text(value_of(gpu, "pci_address"));
      cards.insert(address.empty() ? gpu.at("index") : Json(address));
    }
    if (gpus.empty() || !request_.job_gpus || std::ssize(cards) >= request_.gpus) {
      return require_expected_count(std::ssize(cards));
    }
    warnings_.emplace_back("the GPUs outside this job could not be counted");
  }

  /// STREAM's Triad on at most `bytes`, and on at most half of `room_bytes`.
  static Names triad(Names flags, double bytes, double room_bytes) {
    flags.insert(flags.begin(), "stream");
    flags.insert(flags.end(), {fmt::format("--memory={:.0f}B", std::fmin(bytes, room_bytes / 2)),
                               "--tests=T", "--rounds=5"});
    return flags;
  }

  /// If the burn passed, runs STREAM and the host link test on each of its GPUs, or STREAM alone on
  /// a node without GPUs.
  void test_devices(const RecordedRun& burn) {
    std::vector<Fields> gpus = burn.per_device.devices;
    std::erase_if(gpus, [](const Fields& device) { return !device.contains("index"); });
    require_usable(gpus);
    if (!burn.has_passed()) return;
    const std::string backend = "--backend=" + exact_text(burn["backend"]);
    if (gpus.empty()) return run_all({triad({backend}, 600e6, request_.free_host_bytes)});
    std::vector<Names> streams;
    std::vector<Names> links;
    for (const Fields& gpu : gpus) {
      const std::string device = "--device=" + exact_text(gpu.at("index"));
      streams.push_back(
          triad({backend, device, "--threads=1"}, 1500e6, number_of(gpu, "memory_bytes")));
      // The pinned buffers are placed by first touch, and so lie on the GPU's NUMA node too.
      links.push_back(
          {"links", backend, device, "--threads=1", "--tests=host", "--max-bytes=32MiB",
           "--cpu-affinity=" + request_.cpus_near(exact_text(value_of(gpu, "pci_address")))});
    }
    run_all(streams);
    // GPUs behind one PCIe switch share its uplink, so the host links are measured in turn.
    for (const Names& command : links) {
      if (!has_timed_out_) run_all({command});
    }
  }

  /// Turns into warnings the failures that do not show a faulty node.
  Verdicts without_false_alarms(Verdicts verdicts) {
    const bool is_shared = request_.job_gpus && request_.job_gpus < health_.cards;
    for (Verdict& verdict : verdicts) {
      if (verdict.status != Verdict::Status::failed) continue;
      const auto is_its_limit = [&](const Json& limit) { return limit["name"] == verdict.rule; };
      const bool is_limit = std::ranges::any_of(request_.limits.limits, is_its_limit);
      const bool is_link_rate =
          verdict.test.starts_with("links") && (is_limit || verdict.rule == "outliers");
      // A limit may be meant for another kind of node. Other jobs' transfers slow a host link down.
      // Half a second is too short to judge how steady a rate is.
      if ((is_limit && verdict.is_missing) || (is_shared && is_link_rate) ||
          verdict.rule == "steadiness") {
        verdict.status = Verdict::Status::warning;
        verdict.is_unattributed = false;
        if (verdict.places.empty()) warnings_.push_back(verdict.rule + ": " + verdict.message);
      }
    }
    return verdicts;
  }

  /// Runs the commands concurrently. A command that writes no record is a failure here. The records
  /// of the other commands are judged later.
  void run_all(const std::vector<Names>& commands) {
    std::vector<std::unique_ptr<PipedProcess>> children;
    for (Names command : commands) {
      command.insert(command.begin(), request_.program);
      command.push_back("--output=" + request_.folder.string());
      children.push_back(std::make_unique<PipedProcess>(command, true));
    }
    for (std::size_t i = 0; i < children.size(); ++i) {
      const std::string failure = await(*children[i]);
      const Names& command = commands[i];
      if (failure.empty()) continue;
      fail(fmt::format("{}{}: {}", command[0],
                       command[2].starts_with("--device") ? " " + command[2] : "", failure));
    }
  }

  /// Waits for a child process. Returns why the child wrote no record, or "" if it wrote one.
  std::string await(PipedProcess& child) {
    constexpr std::string_view error = "assay: error: ";
    std::string failure;
    bool has_record = false;
    while (true) {
      for (const std::string& line : child.take_lines()) {
        if (line.starts_with(error)) failure = line.substr(error.size());
        has_record =
            has_record || line.starts_with("Record: ") || line.find("(record: ") != line.npos;
      }
      if (child.has_closed()) break;
      if (clock_.elapsed_s() > timeout_s()) {
        has_timed_out_ = true;
        return "timed out after " + format_duration(timeout_s());
      }
      pollfd socket{child.descriptor(), POLLIN, 0};
      ::poll(&socket, 1, 20);
    }
    return has_record ? "" : failure.empty() ? "the process ended with " + child.end() : failure;
  }

  /// Merges a run's device rows into the result, keeping each device's highest temperature.
  void note_devices(const RecordedRun& run) {
    for (Fields device : run.per_device.devices) {
      put(device, run["benchmark"], value_of(device, "rate"));
      auto known = std::ranges::find_if(health_.devices, [&](const Fields& other) {
        return value_of(other, "uuid") == value_of(device, "uuid");
      });
      if (known == health_.devices.end()) known = health_.devices.emplace(known);
      put(*known, "max_temperature_c",
          std::fmax(number_of(*known, "max_temperature_c"),
                    number_of(device, "max_temperature_c")));
      known->merge(device);
    }
  }

  void judge(Dataset all) {
    for (RecordedRun& run : all.runs) {
      note_devices(run);
      // The GPUs' temperatures are not compared, because some may still be hot from the last job.
      for (Fields& device : run.per_device.devices) device.erase("max_temperature_c");
    }
    // The limits file may also serve an acceptance study, so drop its hosts and its limits on other
    // benchmarks.
    Limits& limits = request_.limits;
    limits.hosts.clear();
    limits.uses_floors = false;
    std::erase_if(limits.limits.get_ref<Json::array_t&>(), [](const Json& limit) {
      const Json wanted = limit["where"].value("benchmark", Json("burn"));
      return std::none_of(wanted.begin(), wanted.end(), [](const Json& name) {
        return name == "burn" || name == "stream" || name == "links";
      });
    });
    limits.outlier_tolerance = limits.outlier_tolerance.value_or(short_run_tolerance);
    const Fleet fleet(std::move(all), {}, std::nullopt);
    const Nodes nodes(fleet, without_false_alarms(judge_fleet(fleet, limits)));
    for (const Verdict& verdict : nodes.unattributed()) fail(verdict.rule + ": " + verdict.message);
    health_.is_healthy = health_.is_healthy && nodes.bad_hosts().empty();
    std::ranges::move(nodes.reasons(), std::back_inserter(health_.reasons));
    for (const Fields& device : health_.devices) {
      if (!device.contains("uuid") || device.contains("max_temperature_c")) continue;
      health_.reasons.push_back(
          fmt::format("GPU {} has no sensor", exact_text(value_of(device, "index"))));
    }
  }

  HealthRequest request_;
  Stopwatch clock_;
  bool has_timed_out_ = false;
  Names warnings_;
  Health health_{request_.host};
};

}  // namespace

Health check_node_health(HealthRequest request) {
  return HealthCheck(std::move(request)).run_checks();
}

}  // namespace assay::check
