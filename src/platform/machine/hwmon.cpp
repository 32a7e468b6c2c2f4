#include <cmath>
#include <fstream>
#include <utility>

#include "base/stopwatch.hpp"
#include "base/strings.hpp"
#include "platform/machine/kfd_topology.hpp"
#include "platform/machine/sensor.hpp"

// Sensors of AMD and Intel GPUs in sysfs. The amdgpu driver gives power and clocks in hwmon. The
// i915 and xe drivers give energy in hwmon, and the clock in other files.

namespace assay {
namespace {

namespace fs = std::filesystem;

/// The entries of a folder whose names start with `prefix`, in sorted order.
std::set<fs::path> entries_in(const fs::path& folder, const char* prefix) {
  std::set<fs::path> entries;
  std::error_code absent;
  for (const fs::path& entry : fs::directory_iterator(folder, absent)) {
    if (entry.filename().string().starts_with(prefix)) entries.insert(entry);
  }
  return entries;
}

std::string hwmon_name(const fs::path& hwmon) {
  std::string name;
  std::ifstream(hwmon / "name") >> name;
  return name;
}

/// The folders and files that describe one GPU, which may be a part of a card.
struct HwmonFiles {
  fs::path device;
  /// The card's hwmon folder.
  fs::path card;
  /// The hwmon folder with the GPU's own energy. Empty if only the whole card's energy is measured.
  fs::path meter;
  /// The files in which i915 and xe give the clock in MHz.
  std::array<fs::path, 2> clocks;
};

/// The tile that an Intel UUID names. Intel's driver sets the last byte to 0 for a whole card, and
/// to 1 + the tile's number for a tile.
std::optional<int> tile_in(const std::string& uuid) {
  const bool is_tile =
      uuid.size() > 2 && uuid[uuid.size() - 2] == '0' && uuid.back() >= '1' && uuid.back() <= '4';
  return is_tile ? std::optional(uuid.back() - '1') : std::nullopt;
}

/// On a card with several tiles, i915 has a folder named "i915" for the card, and one named
/// "i915_gt0" and so on for each tile. The folders' own numbers follow no rule.
HwmonFiles find_hwmon_files(const std::string& uuid, const fs::path& device) {
  HwmonFiles files{device};
  std::map<std::string, fs::path> tiles;
  for (const fs::path& hwmon : entries_in(device / "hwmon", "hwmon")) {
    if (const std::string name = hwmon_name(hwmon); name.starts_with("i915_gt")) {
      tiles[name] = hwmon;
    } else if (files.card.empty()) {
      files.card = hwmon;
    }
  }
  const std::set<fs::path> drm_cards = entries_in(device / "drm", "card");
  const fs::path drm = drm_cards.empty() ? fs::path() : *drm_cards.begin();
  const bool has_tiles = tiles.size() > 1 || entries_in(device, "tile").size() > 1;
  if (const std::optional<int> tile = has_tiles ? tile_in(uuid) : std::nullopt) {
    const std::string gt = "gt" + std::to_string(*tile);
    files.meter = tiles["i915_" + gt];
    files.clocks = {drm / "gt" / gt / "rps_act_freq_mhz",
                    device / ("tile" + std::to_string(*tile)) / gt / "freq0/act_freq"};
  } else {
    files.meter = is_partitioned(device) ? fs::path() : files.card;
    files.clocks = {drm / "gt_act_freq_mhz", device / "tile0/gt0/freq0/act_freq"};
  }
  return files;
}

/// The first of some files in a folder that can be read.
double first_reading(const fs::path& folder, std::initializer_list<const char*> files,
                     double unit) {
  for (const char* file : files) {
    if (const double value = read_scaled(folder / file, unit); !std::isnan(value)) return value;
  }
  return unknown;
}

class HwmonSensor final : public Sensor {
 public:
  HwmonSensor(std::string uuid, HwmonFiles files)
      : uuid_(std::move(uuid)), files_(std::move(files)) {}

  SensorInfo info() const override {
    const double limit_w =
        first_reading(files_.card, {"power1_cap", "power1_max", "power2_max"}, 1e6);
    return {"gpu", uuid_, limit_w > 0 ? limit_w : unknown, hwmon_name(files_.card)};
  }

  Reading read() override {
    const double energy_j = count().energy_j;
    const double time_s = std::exchange(since_reading_, {}).elapsed_s();
    const double gained_j = energy_j - std::exchange(read_j_, energy_j);
    Reading reading;
    reading.gauges[gauge::power] =
        std::isnan(power_w_) && time_s > 0.05 ? gained_j / time_s : power_w_;
    reading.gauges[gauge::temperature] =
        first_reading(files_.card, {"temp1_input", "temp2_input"}, 1e3);
    reading.gauges[gauge::clock] =
        std::fmax(read_scaled(files_.card / "freq1_input", 1e6),
                  std::fmax(read_scaled(files_.clocks[0], 1), read_scaled(files_.clocks[1], 1)));
    reading.gauges[gauge::memory_clock] = read_scaled(files_.card / "freq2_input", 1e6);
    return reading;
  }

  /// If the device has no energy counter, the power readings are integrated by the trapezoidal
  /// rule.
  Counters count() override {
    // The second die of an MI250 may report 0 W, because the first die reports the power of both.
    const double now_w = first_reading(files_.card, {"power1_average", "power1_input"}, 1e6);
    const double before_w = std::exchange(power_w_, now_w > 0 ? now_w : unknown);
    const double time_s = std::exchange(since_count_, {}).elapsed_s();
    if (files_.meter.empty()) return {};
    if (!std::isnan(before_w + power_w_)) summed_j_ += time_s * (before_w + power_w_) / 2;
    const double counter_j = first_reading(files_.meter, {"energy1_input", "energy2_input"}, 1e6);
    return {.energy_j = std::isnan(counter_j) && !std::isnan(power_w_) ? summed_j_ : counter_j};
  }

  LinkReading read_links() override {
    const double replays = read_scaled(files_.device / "pcie_replay_count", 1);
    return {.counters = {{"pcie_replays", {{0, replays}}}}};
  }

 private:
  std::string uuid_;
  HwmonFiles files_;
  Stopwatch since_count_;
  Stopwatch since_reading_;
  double power_w_ = unknown;
  double summed_j_ = 0;
  double read_j_ = unknown;
};

}  // namespace

double read_scaled(const fs::path& path, double unit) {
  double value = 0;
  return path.is_absolute() && std::ifstream(path) >> value ? value / unit : unknown;
}

std::unique_ptr<Sensor> open_hwmon_sensor(const std::string& uuid, const std::string& pci_address,
                                          const fs::path& devices) {
  HwmonFiles files = find_hwmon_files(uuid, devices / lower_case(pci_address));
  return files.card.empty() ? nullptr : std::make_unique<HwmonSensor>(uuid, std::move(files));
}

}  // namespace assay
