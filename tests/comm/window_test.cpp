#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <numeric>
#include <thread>

#include "platform/comm/mailboxes.hpp"
#include "support.hpp"

// Tests the window transport, with POSIX shared memory in place of NVSHMEM. The tests run on any
// number of ranks.

namespace assay {
namespace {

class SharedWindow final : public Window {
 public:
  SharedWindow() {
    const std::string name = "/assay-" + world_.broadcast(unique_token());
    const int file = ::shm_open(name.c_str(), O_CREAT | O_RDWR, 0600);
    EXPECT_EQ(::ftruncate(file, bytes * world_.size()), 0);
    all_ = static_cast<std::byte*>(
        ::mmap(nullptr, bytes * world_.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    ::close(file);
    world_.barrier();
    ::shm_unlink(name.c_str());
  }
  SharedWindow(const SharedWindow&) = delete;
  SharedWindow& operator=(const SharedWindow&) = delete;
  ~SharedWindow() override { ::munmap(all_, bytes * world_.size()); }

  std::byte* data() const override { return all_ + bytes * world_.rank(); }

  /// Data is delivered only at the next fence, but flags at once. A missing fence therefore lets a
  /// flag overtake its data.
  void put(Stream& /*stream*/, int job_rank, std::int64_t to, std::int64_t from,
           std::int64_t count) override {
    std::byte* const target = all_ + bytes * job_rank + to;
    if (from == WindowAllocator::one) {
      EXPECT_EQ(flag(target).exchange(1), 0) << "a flag was raised twice";
    } else {
      late_.emplace_back([=, source = data() + from] { std::memcpy(target, source, count); });
    }
  }
  void fence(Stream& /*stream*/) override {
    for (const auto& deliver : std::exchange(late_, {})) deliver();
  }
  void wait_and_clear_flags(Stream& /*stream*/, std::span<const std::int64_t> flags) override {
    for (const std::int64_t place : flags) {
      while (flag(data() + place).exchange(0) != 1) std::this_thread::yield();
    }
  }

  void add(Stream& /*stream*/, double* to, const double* from, int count) override {
    std::transform(to, to + count, from, to, std::plus());
  }
  void add(Stream& /*stream*/, float* to, const float* from, int count) override {
    std::transform(to, to + count, from, to, std::plus());
  }

 private:
  static std::atomic_ref<std::uint64_t> flag(std::byte* place) {
    return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(place));
  }

  const Communicator& world_ = test::world();
  std::byte* all_;
  std::vector<std::function<void()>> late_;
};

std::vector<double> counting_from(double first, int count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class Windows : public testing::Test {
 protected:
  const Communicator& world = test::world();
  std::unique_ptr<Device> device = test::open_device(false);
  std::unique_ptr<Network> network = make_window_network(std::make_unique<SharedWindow>(), *device);
};

TEST_F(Windows, CarryCollectivesOfManyChunksInAnyGroup) {
  constexpr int count = 600'000;
  for (const Communicator& group : {world, world.split(world.rank() % 2)}) {
    const auto transport = network->open(group);
    const auto channel = transport->open_channel(group, device->stream(), 0);
    transport->connect();
    const int root = group.size() - 1;
    std::vector<double> values = counting_from(group.rank(), count);
    channel->broadcast(values.data(), count * sizeof(double), root);
    EXPECT_TRUE(values == counting_from(root, count));

    std::vector<float> terms(100'000, static_cast<float>(1 << group.rank()));
    channel->sum(terms.data(), static_cast<int>(terms.size()));
    EXPECT_EQ(std::ranges::count(terms, static_cast<float>((1 << group.size()) - 1)), 100'000);

    std::vector<int> starts = {0};  // Rank 0's share is empty.
    for (int r = 0; r < group.size(); ++r) starts.push_back(starts.back() + 7 * r);
    values.assign(starts.back(), -1);
    std::iota(values.begin() + starts[group.rank()], values.begin() + starts[group.rank() + 1],
              starts[group.rank()]);
    channel->all_gather({values.data(), sizeof(double), starts});
    EXPECT_EQ(values, counting_from(0, starts.back()));
  }
}

TEST_F(Windows, CarryRepeatedExchangesAndAllReducesInReusedMemory) {
  const auto transport = network->open(world);
  std::vector<Swap> swaps;
  int all = 0;
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank != world.rank()) swaps.push_back({rank, all, 1 + rank + world.rank()});
    if (rank != world.rank()) all += swaps.back().count;
  }
  const auto sum = transport->plan_all_reduce();
  for (int round = 0; round < 20; ++round) {
    const auto exchange = transport->plan_exchange(swaps);
    transport->connect();
    for (int turn = 0; turn < 3; ++turn) {
      double value = 100 * round + 10 * turn;
      const std::vector<double> sent(all + 1, value + world.rank());
      std::vector<double> received(all + 1, -1);
      exchange->begin(sent.data(), received.data());
      exchange->end();
      for (const Swap& swap : swaps) {
        EXPECT_EQ(std::ranges::count(received, value + swap.rank), swap.count);
      }
      sum->begin(&value);
      sum->end();
      EXPECT_EQ(value, world.size() * (100 * round + 10 * turn));
    }
  }
}

TEST_F(Windows, RefuseMessagesThatDoNotFit) {
  const auto transport = network->open(world);
  EXPECT_THROW(transport->plan_exchange({{0, 0, Window::bytes / 16}}), EnvironmentError);
}

}  // namespace
}  // namespace assay
