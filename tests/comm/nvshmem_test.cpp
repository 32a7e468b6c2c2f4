#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "platform/backend/cuda/nvshmem_window.hpp"
#include "platform/backend/cuda/transports.hpp"
#include "platform/device/buffer.hpp"
#include "support.hpp"

namespace assay::cuda {
namespace {

TEST(NvshmemWaits, NeverTrustAFlagThatCanOvertakeItsData) {
  constexpr RemoteWrites unordered{.are_ordered = false, .can_flush = false};
  EXPECT_EQ(choose_flag_wait(true, unordered), FlagWait::library);
  EXPECT_EQ(choose_flag_wait(false, unordered), FlagWait::plain);
  EXPECT_EQ(choose_flag_wait(true, {.are_ordered = true, .can_flush = false}), FlagWait::plain);
  EXPECT_EQ(choose_flag_wait(true, {.are_ordered = false, .can_flush = true}), FlagWait::flushing);
}

/// NVSHMEM refuses its wait kernel on a shared GPU, so a single rank puts into its own window.
class NvshmemOnOneRank : public testing::TestWithParam<int> {};

TEST_P(NvshmemOnOneRank, TheLibrarysWaitHoldsAStreamAndAGraphUntilTheFlagIsRaised) {
  try {
    nvshmem.require(1);
  } catch (const EnvironmentError& error) {
    GTEST_SKIP() << error.what();
  }
  ::setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);
  ::setenv("NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", "lo", 0);
  const auto device = test::open_device(true);
  const auto window = open_nvshmem_window({}, FlagWait::library);
  enum Word : std::uint8_t { one, flag, message, inbox, copy, words };
  auto* const data = reinterpret_cast<std::uint64_t*>(window->data());
  constexpr std::int64_t size = sizeof(std::uint64_t);
  const auto receive = [&] {
    window->wait_and_clear_flags(device->stream(), std::array{flag * size});
    device->stream().copy(data + copy, data + inbox, size);
  };
  std::uint64_t value = 7;
  for (const auto& queue_receive : {std::function<void()>(receive), device->capture(receive)}) {
    upload<std::uint64_t>(*device, {1, 0, ++value, 0, 0}, data);
    queue_receive();
    const auto done = device->make_event();
    done->record(device->stream());
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_EQ(done->age_s(), 0);
    window->put(device->side_stream(), 0, inbox * size, message * size, size);
    window->put(device->side_stream(), 0, flag * size, one * size, size);
    EXPECT_EQ(download(*device, data, words),
              (std::vector<std::uint64_t>{1, 0, value, value, value}));
  }
}

INSTANTIATE_TEST_SUITE_P(cuda, NvshmemOnOneRank, testing::Values(0));

}  // namespace
}  // namespace assay::cuda
