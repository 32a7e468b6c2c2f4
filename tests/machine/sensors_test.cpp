#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <thread>

#include "base/stopwatch.hpp"
#include "platform/backend/cuda/nvml.hpp"
#include "platform/machine/sensor.hpp"
#include "support.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using testing::Optional;
using testing::Pair;

std::string fake_nvml() {
  const auto tree = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return tree / "lib/assay/fake_nvml.so";
}

std::unique_ptr<Sensor> fake_gpu(const std::string& uuid) {
  return cuda::open_nvml_sensor(uuid, fake_nvml());
}

TEST(Nvml, CountsACardThatIsForbiddenButNotOneThatIsLost) {
  ::setenv("FAKE_GPUS", "GPU-sound0,GPU-lost,GPU-forbidden,GPU-sound1", 1);
  EXPECT_EQ(cuda::count_nvml_cards(fake_nvml()), 3);
  ::unsetenv("FAKE_GPUS");
  EXPECT_EQ(cuda::count_nvml_cards("no-such-library.so"), 0);
}

TEST(Nvml, GivesEveryValueInItsUnit) {
  const auto gpu = fake_gpu("GPU-healthy");
  ASSERT_NE(gpu, nullptr);
  EXPECT_EQ(gpu->info().driver, "580.1");
  EXPECT_THAT(gpu->read().gauges, ElementsAre(650.5, 71, 1000, 2000, IsNan()));
  EXPECT_THAT(gpu->read().throttles, Optional(ElementsAre("sw_power_cap", "hw_thermal_slowdown")));
  EXPECT_EQ(gpu->count().energy_j, 5e9);
  EXPECT_EQ(gpu->count().ecc_corrected, 7);
  EXPECT_EQ(gpu->count().ecc_uncorrected, 1);
}

TEST(Nvml, GivesWhatTellsACardFromOthersAndItsXidEvents) {
  const auto gpu = fake_gpu("GPU-healthy");
  const Card card = gpu->card();
  EXPECT_EQ(card.texts, (std::map<std::string, std::string>{{"serial", "1650123"}}));
  const std::map<std::string, int> counts = {{"pcie_width", 8},
                                             {"nvlinks_up", 17},
                                             {"nvlinks_down", 1},
                                             {"remapped_rows_corrected", 4},
                                             {"remapped_rows_uncorrected", 2},
                                             {"remaps_pending", 1},
                                             {"remaps_failed", 0}};
  EXPECT_EQ(card.counts, counts);
  for (int reading = 0; reading < 2; ++reading)
    EXPECT_THAT(gpu->read().xids, Optional(ElementsAre(63, 64)));
  EXPECT_EQ(fake_gpu("GPU-consumer")->card().counts.size(), 1);
  EXPECT_FALSE(fake_gpu("GPU-consumer")->read().xids);
}

TEST(Nvml, GivesASuperchipsPowerBesideItsGpus) {
  EXPECT_THAT(fake_gpu("GPU-superchip")->read().gauges, ElementsAre(650.5, 71, 1000, 2000, 900.25));
}

TEST(Nvml, ReadsAnInstancesCardButDoesNotChargeItTheCardsEnergy) {
  const auto instance = fake_gpu("MIG-slice");
  ASSERT_NE(instance, nullptr);
  EXPECT_EQ(instance->read().gauges[gauge::power], 650.5);
  EXPECT_THAT(instance->count().energy_j, IsNan());
}

TEST(Nvml, LeavesUnknownWhatItCannotRead) {
  const auto gpu = fake_gpu("GPU-consumer");
  ASSERT_NE(gpu, nullptr);
  EXPECT_THAT(gpu->count().ecc_corrected, IsNan());
  EXPECT_THAT(gpu->info().power_limit_w, IsNan());
  EXPECT_EQ(gpu->count().energy_j, 5e9);
  EXPECT_EQ(fake_gpu("GPU-unknown"), nullptr);
  EXPECT_EQ(cuda::open_nvml_sensor("GPU-healthy", "no-such-library.so"), nullptr);
}

std::map<std::string, double> errors_of_fake_gpu(const std::string& uuid, const char* rounds) {
  const auto gpu = fake_gpu(uuid);
  const LinkReading before = gpu->read_links();
  ::setenv("FAKE_NVML_ERRORS", rounds, 1);
  const LinkReading after = gpu->read_links();
  ::unsetenv("FAKE_NVML_ERRORS");
  return errors_between(before, after);
}

TEST(Nvml, CountsTheLinkErrorsOfEachGeneration) {
  const auto errors = [](double nvlink, double recoveries, double pcie) {
    return std::map<std::string, double>{
        {"nvlink_errors", nvlink}, {"nvlink_recoveries", recoveries}, {"pcie_replays", pcie}};
  };
  EXPECT_EQ(errors_of_fake_gpu("GPU-healthy", "0"), errors(0, 0, 0));
  EXPECT_EQ(errors_of_fake_gpu("GPU-healthy", "2"), errors(2 * (161 + 163), 2 * 162, 2));
  EXPECT_EQ(errors_of_fake_gpu("GPU-blackwell", "1"), errors(208, 215, 1));
  EXPECT_EQ(errors_of_fake_gpu("GPU-ampere", "1"), errors(1 + 4 + 8, 2, 1));
  EXPECT_THAT(errors_of_fake_gpu("GPU-consumer", "1"), ElementsAre(Pair("pcie_replays", 1)));
  EXPECT_THAT(errors_of_fake_gpu("GPU-lost", "1"), testing::Each(Pair(testing::_, IsNan())));
}

TEST(Nvml, GivesThePcieLinkOnlyUnderLoad) {
  EXPECT_EQ(fake_gpu("GPU-healthy")->read().pcie_generation, 3);
  EXPECT_EQ(fake_gpu("GPU-healthy")->read().pcie_width, 8);
  EXPECT_THAT(fake_gpu("GPU-idle")->read().pcie_generation, IsNan());
}

TEST(LinkErrors, ALinkThatGoesDownNeitherHidesNorInventsErrors) {
  const LinkReading before{.counters = {{"errors", {{0, 500}, {1, 70}}}}};
  EXPECT_THAT(errors_between(before, {.counters = {{"errors", {{1, 70}}}}})["errors"], IsNan());
  EXPECT_EQ(errors_between(before, {.counters = {{"errors", {{1, 72}}}}})["errors"], 2);
  EXPECT_THAT(errors_between({}, before)["errors"], IsNan());
}

TEST(Ports, GiveTheirStateAndARateOnlyWithALink) {
  const test::Scratch adapters;
  for (const auto& [port, state, physical, rate] :
       {std::array{"mlx5_0/ports/1/", "4: ACTIVE\n", "5: LinkUp\n", "400 Gb/sec (4X NDR)\n"},
        {"mlx5_0/ports/2/", "1: DOWN\n", "2: Polling\n", "10 Gb/sec (4X SDR)\n"},
        {"mlx5_1/ports/1/", "2: INIT\n", "9: <unknown>\n", "2.5 Gb/sec (1X SDR)\n"}}) {
    adapters.write(port + std::string("link_layer"), "InfiniBand\n");
    adapters.write(port + std::string("state"), state);
    adapters.write(port + std::string("phys_state"), physical);
    adapters.write(port + std::string("rate"), rate);
  }
  // Reading a folder fails, as does reading a sysfs file whose adapter does not answer.
  adapters.write("rdmap0/ports/1/state/unreadable", "");
  adapters.write("without_ports/node_type", "");
  std::vector<std::string> found;
  for (const auto& sensor : open_port_sensors(adapters.path())) {
    const PortState port = sensor->read_links().port;
    found.push_back(fmt::format("{}|{}|{}|{}|{}", sensor->info().id, port.link_layer, port.state,
                                port.physical_state, port.rate_gbit_per_s.value_or(-1)));
  }
  EXPECT_THAT(found, ElementsAre("mlx5_0:1|InfiniBand|ACTIVE|LinkUp|400",
                                 "mlx5_0:2|InfiniBand|DOWN|Polling|-1",
                                 "mlx5_1:1|InfiniBand|INIT||2.5", "rdmap0:1||||-1"));
  EXPECT_TRUE(open_port_sensors(adapters.path() / "absent").empty());
}

TEST(Ports, NeverTakeAnUnknownCountForZero) {
  const test::Scratch adapters;
  const auto rise = [&](const char* file, const char* key, const char* from, const char* to) {
    const std::string counter = std::string("hfi1_0/ports/1/counters/") + file;
    adapters.write(counter, from);
    const auto port = std::move(open_port_sensors(adapters.path()).front());
    const LinkReading before = port->read_links();
    adapters.write(counter, to);
    return errors_between(before, port->read_links()).at(key);
  };
  const auto downs = [&](const char* from, const char* to) {
    return rise("link_downed", "link_downs", from, to);
  };
  EXPECT_EQ(downs("7\n", "7\n"), 0);
  EXPECT_EQ(downs("7\n", "9\n"), 2);
  EXPECT_EQ(downs("250\n", "255\n"), 5);
  EXPECT_THAT(downs("255\n", "255\n"), IsNan());
  EXPECT_EQ(downs("7\n", "3\n"), 3);
  EXPECT_THAT(downs("7\n", "0\n"), IsNan());
  EXPECT_THAT(downs("N/A (no PMA)\n", "4\n"), IsNan());
  EXPECT_THAT(downs("4\n", ""), IsNan());
  EXPECT_EQ(rise("symbol_error", "symbol_errors", "255", "255"), 0);
  EXPECT_THAT(rise("symbol_error", "symbol_errors", "65535", "65535"), IsNan());
  EXPECT_THAT(rise("port_rcv_errors", "receive_errors", "65535", "65535"), IsNan());
  EXPECT_THAT(rise("link_error_recovery", "link_recoveries", "255", "255"), IsNan());
  EXPECT_THAT(rise("local_link_integrity_errors", "integrity_errors", "15", "15"), IsNan());
}

TEST(Edac, SumsTheMemoryControllersUnlessOneIsUnreadable) {
  const test::Scratch folder;
  folder.write("power/control", "auto\n");
  EXPECT_EQ(open_edac_sensor(folder.path()), nullptr);
  folder.write("mc0/ce_count", "3\n");
  folder.write("mc0/ue_count", "0\n");
  folder.write("mc1/ce_count", "4\n");
  const Counters counters = open_edac_sensor(folder.path())->count();
  EXPECT_EQ(counters.ecc_corrected, 7);
  EXPECT_THAT(counters.ecc_uncorrected, IsNan());
}

TEST(Hwmon, ReadsTheRadeonAtAnAddressAndSumsItsPower) {
  const test::Scratch devices;
  devices.write("0000:03:00.0/hwmon/hwmon1/power1_input", "1000000\n");
  for (const auto& [file, text] : {std::pair{"name", "amdgpu"},
                                   {"power1_average", "200000000"},
                                   {"power1_cap", "300000000"},
                                   {"temp1_input", "61500"},
                                   {"freq1_input", "2600000000"},
                                   {"freq2_input", "1250000000"}}) {
    devices.write(std::string("0000:c4:00.0/hwmon/hwmon7/") + file, text);
  }
  const auto gpu = open_hwmon_sensor("id", "0000:C4:00.0", devices.path());
  ASSERT_NE(gpu, nullptr);
  EXPECT_EQ(gpu->info().power_limit_w, 300);
  const Stopwatch clock;
  EXPECT_THAT(gpu->read().gauges, ElementsAre(200, 61.5, 2600, 1250, IsNan()));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const double energy_j = gpu->count().energy_j;
  EXPECT_GE(energy_j, 200 * 0.02);
  EXPECT_LE(energy_j, 200 * clock.elapsed_s());
  devices.write("0000:c4:00.0/pcie_replay_count", "12\n");
  EXPECT_EQ(gpu->read_links().counters["pcie_replays"][0], 12);
  EXPECT_EQ(open_hwmon_sensor("id", "0000:05:00.0", devices.path()), nullptr);
  EXPECT_EQ(open_hwmon_sensor("id", "", devices.path()), nullptr);
}

TEST(Hwmon, TakesAnIntelGpusPowerFromItsEnergy) {
  const test::Scratch devices;
  const std::string counter = "0000:03:00.0/hwmon/hwmon2/energy1_input";
  devices.write(counter, "5000000");
  devices.write("0000:03:00.0/drm/card1/gt_act_freq_mhz", "2400");
  const auto gpu = open_hwmon_sensor("id", "0000:03:00.0", devices.path());
  const Stopwatch clock;
  EXPECT_THAT(gpu->read().gauges, ElementsAre(IsNan(), IsNan(), 2400, IsNan(), IsNan()));
  devices.write(counter, "15000000");
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const double power_w = gpu->read().gauges[gauge::power];
  EXPECT_LE(power_w, 10 / 0.1);
  EXPECT_GE(power_w, 10 / clock.elapsed_s());
  EXPECT_EQ(gpu->count().energy_j, 15);
}

TEST(Hwmon, ChoosesTheFolderOfAnIntelCardOrTileByItsName) {
  const std::string uuid = "GPU-8680d60b-2f00-0100-1800-0000000000";
  // The folders' numbers depend on the order in which the drivers were loaded.
  for (const auto& [card, first, second] : {std::array{9, 10, 11}, {5, 3, 4}, {4, 5, 3}}) {
    const test::Scratch devices;
    const auto write = [&](int folder, const char* file, const char* text) {
      devices.write(fmt::format("0001:18:00.0/hwmon/hwmon{}/{}", folder, file), text);
    };
    for (const auto& [folder, name, energy] : {std::tuple{card, "i915\n", "900000000\n"},
                                               {first, "i915_gt0\n", "300000000\n"},
                                               {second, "i915_gt1\n", "400000000\n"}}) {
      write(folder, "name", name);
      write(folder, "energy1_input", energy);
    }
    write(card, "power1_max", "600000000\n");
    devices.write("0001:18:00.0/drm/card0/gt_act_freq_mhz", "1600\n");
    devices.write("0001:18:00.0/drm/card0/gt/gt0/rps_act_freq_mhz", "1600\n");
    devices.write("0001:18:00.0/drm/card0/gt/gt1/rps_act_freq_mhz", "900\n");
    for (const auto& [last_byte, energy_j, clock_mhz] :
         {std::tuple{"00", 900, 1600}, {"01", 300, 1600}, {"02", 400, 900}}) {
      const auto gpu = open_hwmon_sensor(uuid + last_byte, "0001:18:00.0", devices.path());
      EXPECT_EQ(gpu->count().energy_j, energy_j);
      EXPECT_EQ(gpu->read().gauges[gauge::clock], clock_mhz);
      EXPECT_EQ(gpu->info().power_limit_w, 600);
      EXPECT_EQ(gpu->info().driver, "i915");
    }
  }
}

TEST(Hwmon, GivesAPartOfACardNoEnergyThatOtherPartsHaveUsed) {
  const test::Scratch devices;
  const auto energy_j = [&](const char* uuid, const char* address) {
    return open_hwmon_sensor(uuid, address, devices.path())->count().energy_j;
  };
  // The xe driver has one energy counter for both tiles.
  devices.write("0000:18:00.0/hwmon/hwmon0/energy1_input", "7000000\n");
  devices.write("0000:18:00.0/tile0/gt0/freq0/act_freq", "1600\n");
  EXPECT_EQ(energy_j("GPU-02", "0000:18:00.0"), 7);
  devices.write("0000:18:00.0/tile1/gt1/freq0/act_freq", "900\n");
  EXPECT_EQ(energy_j("GPU-00", "0000:18:00.0"), 7);
  EXPECT_THAT(energy_j("GPU-02", "0000:18:00.0"), IsNan());

  devices.write("0000:c1:00.0/hwmon/hwmon1/power1_input", "550000000\n");
  devices.write("0000:c1:00.0/current_compute_partition", "SPX\n");
  EXPECT_EQ(energy_j("id", "0000:C1:00.0"), 0);
  devices.write("0000:c1:00.0/current_compute_partition", "CPX\n");
  EXPECT_THAT(energy_j("id", "0000:C1:00.0"), IsNan());

  // The second die of an MI250.
  devices.write("0000:c6:00.0/hwmon/hwmon2/power1_average", "0\n");
  EXPECT_THAT(energy_j("id", "0000:C6:00.0"), IsNan());
}

TEST(Rapl, CountsEachPackageAndItsMemoryOnceAcrossWraps) {
  const test::Scratch root;
  for (const auto& [zone, name] : {std::pair{"intel-rapl:0", "package-0"},
                                   {"intel-rapl:0:0", "core"},
                                   {"intel-rapl:0:1", "dram"},
                                   {"intel-rapl:1", "psys"},
                                   {"intel-rapl-mmio:0", "package-0"}}) {
    root.write(zone + std::string("/name"), name);
    root.write(zone + std::string("/energy_uj"), "90000000\n");
    root.write(zone + std::string("/max_energy_range_uj"), "100000000\n");
  }
  root.write("intel-rapl:2/name", "package-1");  // This zone has no readable energy counter.
  const Sensors sensors = open_cpu_sensors(root.path());
  ASSERT_EQ(sensors.size(), 2);
  EXPECT_EQ(sensors[0]->info().kind, "cpu");
  EXPECT_EQ(sensors[1]->info().kind, "dram");

  const double start_j = sensors[0]->count().energy_j;
  for (const char* counter : {"20000000", "80000000", "5000000"}) {
    root.write("intel-rapl:0/energy_uj", counter);
    sensors[0]->read();
  }
  EXPECT_EQ(sensors[0]->count().energy_j - start_j, 30 + 60 + 25);
  EXPECT_TRUE(open_cpu_sensors(root.path() / "absent").empty());
}

}  // namespace
}  // namespace assay
