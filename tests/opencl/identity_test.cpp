#include "platform/backend/opencl/identity.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "support.hpp"

namespace assay::opencl {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::MatchesRegex;

/// A made-up host with one CPU socket, to which a test adds AMD GPUs.
class GpuIdentity : public testing::Test {
 protected:
  GpuIdentity() {
    clear_variables();
    add_node("cpu_cores_count 24\nsimd_count 0\nlocation_id 0\ndomain 0\ndrm_render_minor 0\n");
    root.write("proc/sys/kernel/hostname", "node1\n");
  }
  ~GpuIdentity() override { clear_variables(); }

  static void clear_variables() {
    for (const char* name : visibility_variables) ::unsetenv(name);
    for (const char* name : subset_variables) ::unsetenv(name);
  }

  void add_node(const std::string& properties) {
    root.write(fmt::format("sys/class/kfd/kfd/topology/nodes/{}/properties", nodes++), properties);
  }

  /// The GPUs get the render nodes 129, 130 and so on.
  void add_gpu(unsigned domain, unsigned location, std::uint64_t unique_id) {
    root.write(fmt::format("dev/dri/renderD{}", 128 + nodes), "");
    add_node(
        fmt::format("cpu_cores_count 0\nsimd_count 912\nlocation_id {}\ndomain {}\n"
                    "drm_render_minor {}\nhive_id 18446744073709551615\nunique_id {}\nnum_xcc 6\n",
                    location, domain, 128 + nodes, unique_id));
  }

  void add_four_mi300a() {
    for (unsigned domain = 0; domain < 4; ++domain)
      add_gpu(domain, 0x200, 0xf00d000000000000 + (std::uint64_t{domain} << 40U));
  }

  /// One member of each GPU, if ROCm reports GPUs at these locations.
  std::vector<std::string> each(std::string IdentifiedGpu::* member,
                                const std::vector<unsigned>& locations) const {
    std::vector<ReportedGpu> reported(locations.size());
    for (std::size_t i = 0; i < locations.size(); ++i) reported[i].amd_location = locations[i];
    std::vector<std::string> texts;
    for (const auto& gpu : identify_gpus(reported, root.path())) texts.push_back(gpu.*member);
    return texts;
  }
  auto uuids(const std::vector<unsigned>& at) const { return each(&IdentifiedGpu::uuid, at); }
  auto addresses(const std::vector<unsigned>& at) const {
    return each(&IdentifiedGpu::pci_address, at);
  }

  /// The PCI domains of the MI300A that ROCm shows with a variable, such as "20".
  std::string domains_with(const char* name, const char* list, std::size_t count) const {
    ::setenv(name, list, 1);
    std::string digits;
    for (const auto& address : addresses(std::vector(count, 0x200U)))
      digits += address.empty() ? '?' : address[3];
    return digits;
  }

  test::Scratch root;
  int nodes = 0;
};

TEST_F(GpuIdentity, GpusThatDifferOnlyInTheirPciDomainAreToldApart) {
  add_four_mi300a();
  EXPECT_THAT(addresses({0x200, 0x200, 0x200, 0x200}),
              ElementsAre("0000:02:00.0", "0001:02:00.0", "0002:02:00.0", "0003:02:00.0"));
  ::setenv("ROCR_VISIBLE_DEVICES", "2", 1);
  EXPECT_THAT(uuids({0x200}), ElementsAre("GPU-f00d020000000000"));
}

TEST_F(GpuIdentity, ListsAreReadAsRocmReadsThem) {
  add_four_mi300a();
  const char* const runtime = "ROCR_VISIBLE_DEVICES";
  EXPECT_EQ(domains_with(runtime, "3, 1", 2), "31");
  EXPECT_EQ(domains_with(runtime, "gpu-F00D03,0", 2), "30");
  // A repeated, ambiguous or invalid item ends the list.
  for (const char* list : {"1,1,2", "1,GPU-f00d,2", "1,4,2", "1,-1,2", "1,x,2", "1,"})
    EXPECT_EQ(domains_with(runtime, list, 1), "1") << list;
  ::setenv(runtime, "3,2,1", 1);
  EXPECT_EQ(domains_with("GPU_DEVICE_ORDINAL", "2,2,0", 2), "13");
  // The variable of ROCm's OpenCL goes before HIP's.
  EXPECT_EQ(domains_with("HIP_VISIBLE_DEVICES", "1", 2), "13");
}

TEST_F(GpuIdentity, HipsVariableHidesOnlyAmdGpus) {
  add_four_mi300a();
  EXPECT_EQ(domains_with("HIP_VISIBLE_DEVICES", "3,1", 4), "31");
  EXPECT_EQ(domains_with("HIP_VISIBLE_DEVICES", "", 4), "");
  const auto others = identify_gpus({{"GPU-1", "0000:3B:00.0"}}, root.path());
  ASSERT_EQ(others.size(), 1);
  EXPECT_EQ(others[0].uuid + others[0].pci_address, "GPU-10000:3B:00.0");
}

TEST_F(GpuIdentity, GpusThatACgroupOrAContainerWithholdsAreNotCounted) {
  add_four_mi300a();
  root.write("sys/class/kfd/kfd/topology/nodes/1/properties", "");
  std::filesystem::remove(root.path() / "dev/dri/renderD131");
  EXPECT_EQ(domains_with("ROCR_VISIBLE_DEVICES", "0,1", 2), "13");
}

TEST_F(GpuIdentity, NodesAreOrderedByTheirNumbers) {
  for (unsigned gpu = 0; gpu < 12; ++gpu) add_gpu(0x10000 + gpu, 0xc108, 1 + gpu);
  ::setenv("ROCR_VISIBLE_DEVICES", "10,1", 1);
  EXPECT_THAT(addresses({0xc108, 0xc108}), ElementsAre("1000A:C1:01.0", "10001:C1:01.0"));
}

TEST_F(GpuIdentity, PartitionsHaveTheirOwnUuidsAndTheAddressOfTheirCard) {
  add_gpu(1, 0x200, 0xab);
  // A cgroup may leave a process only the first partition.
  root.write("sys/bus/pci/devices/0001:02:00.0/current_compute_partition", "TPX\n");
  EXPECT_THAT(uuids({0x200}), ElementsAre("GPU-00000000000000ab-renderD129"));
  add_gpu(1, 0x201, 0xab);
  // A virtual function is a PCI device of its own.
  add_gpu(1, 0x301, 0xcd);
  root.write("sys/bus/pci/devices/0001:03:00.1/vendor", "0x1002\n");
  EXPECT_THAT(uuids({0x200, 0x201, 0x301}),
              ElementsAre("GPU-00000000000000ab-renderD129", "GPU-00000000000000ab-renderD130",
                          "GPU-00000000000000cd"));
  EXPECT_THAT(addresses({0x200, 0x201, 0x301}),
              ElementsAre("0001:02:00.0", "0001:02:00.0", "0001:03:00.1"));
}

TEST_F(GpuIdentity, AGpuWithoutAUniqueIdIsNamedByItsAddressAndItsHost) {
  add_gpu(0, 0x300, 0);
  add_gpu(0, 0xc400, 0);
  // ROCm has left out the first GPU, which it does not support.
  const auto here = uuids({0xc400});
  EXPECT_THAT(here, ElementsAre(MatchesRegex("PCI-0000:C4:00.0-[0-9a-f]{8}")));
  ::setenv("ROCR_VISIBLE_DEVICES", "1", 1);
  EXPECT_EQ(uuids({0xc400}), here);
  root.write("proc/sys/kernel/hostname", "node2\n");
  EXPECT_NE(uuids({0xc400}), here);
}

TEST_F(GpuIdentity, GpusInDoubtGetNoAddressAndAreNotTakenForOneGpu) {
  add_four_mi300a();
  const auto both = uuids({0x200, 0x200});
  EXPECT_NE(both[0], both[1]);
  EXPECT_THAT(addresses({0x200, 0x200}), ElementsAre(IsEmpty(), IsEmpty()));
  EXPECT_NE(uuids({0x500}), uuids({0x600}));
  const auto uuid_with_mask = [&](const char* mask) {
    ::setenv("ZE_AFFINITY_MASK", mask, 1);
    return identify_gpus({ReportedGpu()}, root.path())[0].uuid;
  };
  const std::string first = uuid_with_mask("0");
  EXPECT_NE(uuid_with_mask("1"), first);
  EXPECT_EQ(uuid_with_mask("0"), first);
}

}  // namespace
}  // namespace assay::opencl
