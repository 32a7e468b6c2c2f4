#include "harness/placement/transport_choice.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <future>

#include "base/environment.hpp"
#include "harness/placement/transport_start.hpp"
#include "harness/watchdog.hpp"
#include "platform/backend/cuda/transports.hpp"
#include "platform/comm/mpi_transport.hpp"
#include "support.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A network that truncates the large messages of an exchange, as a broken large-message path
/// would.
class LossyNetwork final : public Network {
 public:
  explicit LossyNetwork(Device& device) : device_(device) {}
  std::unique_ptr<Transport> open(const Communicator& group) override {
    return std::make_unique<Lossy>(group, device_);
  }
  std::string async_error() override { return "a cable is out"; }

 private:
  class Lossy final : public Transport {
   public:
    Lossy(const Communicator& group, Device& device)
        : Transport(group), real_(make_mpi_transport(group, device)) {}
    std::shared_ptr<Channel> open_channel(const Communicator& group, Stream& stream,
                                          std::int64_t bytes) override {
      return real_->open_channel(group, stream, bytes);
    }
    std::unique_ptr<Exchange> plan_exchange(std::vector<Swap> swaps) override {
      for (Swap& swap : swaps) swap.count = std::min(swap.count, 100'000);
      return real_->plan_exchange(swaps);
    }
    std::unique_ptr<ScalarAllReduce> plan_all_reduce() override { return real_->plan_all_reduce(); }

   private:
    std::unique_ptr<Transport> real_;
  };

  Device& device_;
};

class BlankSensor final : public Sensor {
 public:
  SensorInfo info() const override { return {}; }
  Reading read() override { return {}; }
  Counters count() override { return {}; }
};

constexpr TransportKind lossy = {
    .name = "lossy", .start = [](const Communicator&, Device& device) -> std::unique_ptr<Network> {
      return std::make_unique<LossyNetwork>(device);
    }};
constexpr TransportKind risky = {
    .name = "risky",
    .start = [](const Communicator&, Device& device) { return make_mpi_network(device); },
    .crash_risk =
        [](bool are_gpus_isolated) { return std::string(are_gpus_isolated ? "no IPC" : ""); }};

/// Each rank appears to have its own GPU, which is really the host.
class TransportChoice : public testing::Test {
 protected:
  void SetUp() override {
    if (world.size() == 1) GTEST_SKIP() << "needs several ranks";
    backend.transports = {&lossy, &risky};
    placement.backend = &backend;
    placement.gpus = {{.uuid = std::to_string(world.rank())}};
    placement.gpu_memory.total_bytes = 1e9;
    placement.device = test::open_device(false);
  }

  const Communicator& world = test::world();
  Backend backend = default_gpu_backend();
  Placement placement;
};

TEST_F(TransportChoice, SkipsATransportThatLosesLargeMessages) {
  backend.open_sensor = [](const GpuInfo&) -> std::unique_ptr<Sensor> {
    return std::make_unique<BlankSensor>();
  };
  choose_transport(world, {}, true, placement);
  EXPECT_EQ(placement.transport, &risky);
  EXPECT_THAT(
      placement.warnings,
      ElementsAre(testing::MatchesRegex(
          "lossy is not used: on rank .: a test message from rank . has wrong values .*; the test "
          "failed on . ranks, on " +
          host_name())));
}

TEST_F(TransportChoice, NamesGpusThatAreHiddenFromEachOtherAndTriesNothingThatMayCrash) {
  backend.open_sensor = [](const GpuInfo& gpu) -> std::unique_ptr<Sensor> {
    return gpu.uuid == std::to_string(test::world().rank()) ? std::make_unique<BlankSensor>()
                                                            : nullptr;
  };
  choose_transport(world, {}, true, placement);
  EXPECT_EQ(placement.transport, &host_mpi);
  EXPECT_THAT(placement.warnings, ElementsAre(HasSubstr("--gpus-per-node"), HasSubstr("lossy"),
                                              "risky is not used: no IPC"));
}

/// Keeps the watchdog's first message, and lets the process live.
class FirstMessage final : public Watchdog::Reporter {
 public:
  std::filesystem::path notes_folder() const override { return {}; }
  void end_job(const std::string& message, const std::vector<RankFailure>& /*failures*/,
               bool /*is_first*/) override {
    std::call_once(once_, [&] { first_.set_value(message); });
  }
  std::string wait() { return first_.get_future().get(); }

 private:
  std::promise<std::string> first_;
  std::once_flag once_;
};

TEST_F(TransportChoice, AnAsynchronousErrorIsReportedWithItsRankAndHost) {
  const Heartbeat heartbeat;
  const RunOptions options;
  LossyNetwork network(*placement.device);
  FirstMessage message;
  Watchdog watch(heartbeat, options, message);
  const auto following = watch.monitor(&network, true);
  EXPECT_EQ(message.wait(), "on rank " + std::to_string(world.rank()) + ": a cable is out (host " +
                                host_name() + ")");
}

TEST(StartTimeout, GrowsWithTheJobAndIsOffWithTheStallTimeoutUnlessItIsGiven) {
  EXPECT_EQ(RunOptions().start_timeout_for(8), 60);
  EXPECT_EQ(RunOptions().start_timeout_for(800), 100);
  EXPECT_EQ(RunOptions{.stall_timeout_s = 0}.start_timeout_for(8), 0);
  EXPECT_EQ((RunOptions{.stall_timeout_s = 0, .start_timeout_s = 7}.start_timeout_for(800)), 7);
}

/// test_start_up.py runs this on GPUs, with tests/comm/link_faults.cpp.
TEST(NcclOnABrokenLink, LeavesTheGpuFitForAnotherTransport) {
  if (!environment_variable("LINK_FAULT")) GTEST_SKIP() << "needs a broken link";
  const auto device = test::open_device(true);
  EXPECT_THROW(start_and_test(cuda::nccl, test::world(), *device, 15), TransportFailure);
  EXPECT_NE(start_and_test(host_mpi, test::world(), *device, 0), nullptr);
}

TEST(AwareMpi, MayCrashIfUcxHasNoTransportForGpus) {
  if (::dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD) == nullptr) {
    EXPECT_EQ(cuda::aware_mpi.crash_risk(false), "");
  }
  ::setenv("UCX_TLS", "self", 1);
  if (::dlopen("libucp.so.0", RTLD_NOW) == nullptr) GTEST_SKIP() << "needs UCX";
  EXPECT_THAT(cuda::aware_mpi.crash_risk(false), HasSubstr("UCX has no transport for GPU memory"));
}

}  // namespace
}  // namespace assay
