#include <cmath>
#include <fstream>
#include <utility>

#include "base/strings.hpp"
#include "platform/machine/sensor.hpp"

// The ports of InfiniBand, RoCE and Omni-Path adapters, in the files that the kernel's
// drivers/infiniband/core/sysfs.c defines.

namespace assay {
namespace {

namespace fs = std::filesystem;

/// An error counter of InfiniBand's PortCounters. It does not wrap, but stops at 2^bits - 1.
struct PortCounter {
  const char* key;
  const char* file;
  int bits;
};

/// port_xmit_discards is left out, because congestion raises it on a sound link.
constexpr std::array<PortCounter, 5> port_counters = {
    {{"link_downs", "link_downed", 8},
     {"link_recoveries", "link_error_recovery", 8},
     {"symbol_errors", "symbol_error", 16},
     {"receive_errors", "port_rcv_errors", 16},
     {"integrity_errors", "local_link_integrity_errors", 4}}};

/// The name in a file that holds "4: ACTIVE" or "InfiniBand". Empty if the name is unknown.
std::string state_name(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  const std::string name(trimmed(std::string_view(line).substr(line.find(':') + 1), " \r"));
  return lower_case(name).find("unknown") == std::string::npos ? name : "";
}

class PortSensor final : public Sensor {
 public:
  PortSensor(std::string name, fs::path folder)
      : name_(std::move(name)), folder_(std::move(folder)) {}

  SensorInfo info() const override { return {"port", name_, unknown, {}}; }
  Reading read() override { return {}; }
  Counters count() override { return {}; }

  LinkReading read_links() override {
    LinkReading reading;
    PortState& port = reading.port;
    port = {state_name(folder_ / "link_layer"), state_name(folder_ / "state"),
            state_name(folder_ / "phys_state")};
    // The file holds "400 Gb/sec (4X NDR)". Without a link, it still shows a default rate.
    const double rate = read_scaled(folder_ / "rate", 1);
    if (rate > 0 && !port.state.empty() && port.state != "DOWN") port.rate_gbit_per_s = rate;
    for (const auto& [key, file, bits] : port_counters) {
      const double value = read_scaled(folder_ / "counters" / file, 1);
      reading.counters[key][0] = value;
      if (value == std::ldexp(1, bits) - 1) reading.saturated.insert(key);
    }
    return reading;
  }

 private:
  std::string name_;
  fs::path folder_;
};

}  // namespace

Sensors open_port_sensors(const fs::path& adapters) {
  const auto entries = [](const fs::path& folder) {
    std::error_code absent;
    return std::set<fs::path>(fs::directory_iterator(folder, absent), {});
  };
  Sensors sensors;
  for (const fs::path& adapter : entries(adapters)) {
    for (const fs::path& port : entries(adapter / "ports")) {
      sensors.push_back(std::make_unique<PortSensor>(
          adapter.filename().string() + ":" + port.filename().string(), port));
    }
  }
  return sensors;
}

}  // namespace assay
