#include "harness/placement/transport_start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>
#include <sstream>

#include "base/hostlist.hpp"
#include "base/units.hpp"
#include "platform/device/buffer.hpp"
#include "platform/machine/cpus.hpp"

namespace assay {
namespace {

/// The test message has 4 MiB, because libraries send small messages through the host and use GPU
/// P2P only for large messages.
constexpr int test_values = 1 << 19;
constexpr std::int64_t test_bytes = test_values * std::int64_t{sizeof(double)};

/// The test message of a rank.
std::vector<double> values_of(int rank) {
  std::vector<double> values(test_values);
  std::iota(values.begin(), values.end(), rank);
  return values;
}

/// Collective: the hosts of the ranks that pass true, as a list such as "gpu[01-04]".
std::string hosts_where(const Communicator& world, bool is_listed) {
  const auto join = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() ? a + b : a + '\n' + b;
  };
  std::istringstream lines(world.reduce(is_listed ? host_name() : "", join));
  std::set<std::string> hosts;
  for (std::string host; std::getline(lines, host);) hosts.insert(host);
  return world.broadcast(compress_hosts({hosts.begin(), hosts.end()}));
}

/// Takes a transport through its start-up in stages, after each of which the ranks agree on the
/// outcome. Without that, a rank that has failed would miss the others' next call of MPI.
class TransportStart {
 public:
  TransportStart(const Communicator& world, Device& device, double timeout_s)
      : world_(world), device_(device), timeout_s_(timeout_s) {}

  std::unique_ptr<Network> run(const TransportKind& kind) {
    stage([&] { network_ = kind.start(world_, device_); });
    if (world_.size() > 1) {
      stage([&] {
        sent_ = Buffer<double>(device_, std::int64_t{2} * test_values);
        received_ = Buffer<double>(device_, std::int64_t{2} * test_values);
        transport_ = network_->open_for_test(world_, timeout_s_);
      });
      test_exchange();
      test_collectives();
      transport_.reset();
    }
    return std::move(network_);
  }

 private:
  /// An exchange between neighbours in a ring.
  void test_exchange() {
    const std::set<int> neighbours = {(world_.rank() + 1) % world_.size(),
                                      (world_.rank() + world_.size() - 1) % world_.size()};
    std::vector<Swap> swaps;
    std::unique_ptr<Exchange> exchange;
    stage([&] {
      for (const int rank : neighbours) {
        swaps.push_back({rank, static_cast<int>(swaps.size()) * test_values, test_values});
        upload(device_, values_of(world_.rank()), sent_.data() + swaps.back().offset);
      }
      exchange = transport_->plan_exchange(swaps);
    });
    stage([&] { transport_->connect(); });
    stage([&] {
      exchange->begin(sent_.data(), received_.data());
      exchange->end();
    });
    stage([&] {
      for (const Swap& swap : swaps) {
        expect_values(received_.data() + swap.offset, swap.rank, test_values);
      }
    });
  }

  /// A broadcast, and an all-gather of unequal shares, as in HPL's row swaps.
  void test_collectives() {
    std::shared_ptr<Channel> channel;
    stage([&] { channel = transport_->open_channel(world_, device_.stream(), test_bytes); });
    stage([&] { transport_->connect(); });
    stage([&] { channel->broadcast(sent_.data(), test_bytes, 0); });
    stage([&] { expect_values(sent_.data(), 0, test_values); });
    // An item has 1/64 of the message. Rank r owns r + 1 items, and ranks from 8 on own none.
    constexpr int item_values = test_values / 64;
    constexpr int max_owners = 8;
    std::vector<int> starts = {0};
    for (int r = 0; r < world_.size(); ++r) {
      starts.push_back(starts.back() + (r < max_owners ? r + 1 : 0));
    }
    const auto share = [&](int rank) {
      return received_.data() + std::int64_t{starts[rank]} * item_values;
    };
    stage([&] {
      upload(device_, values_of(world_.rank()), share(world_.rank()));
      channel->all_gather({received_.data(), item_values * std::int64_t{sizeof(double)}, starts});
    });
    stage([&] {
      for (int r = 0; r < std::min(max_owners, world_.size()); ++r) {
        expect_values(share(r), r, (r + 1) * item_values);
      }
    });
  }

  /// Throws unless `data` has the first `count` values of the sender's message.
  void expect_values(const double* data, int sender, int count) const {
    const std::vector<double> found = download(device_, data, count);
    if (std::equal(found.begin(), found.end(), values_of(sender).begin())) return;
    throw EnvironmentError(fmt::format("a test message from rank {} has wrong values", sender));
  }

  /// Collective. `work` may call MPI only before anything in it can fail.
  void stage(const std::function<void()>& work) {
    const Stopwatch clock;
    std::string error;
    bool has_timed_out = false;
    try {
      work();
    } catch (const Error& failure) {
      error = failure.what();
      has_timed_out = dynamic_cast<const TimeoutError*>(&failure) != nullptr;
    }
    const bool has_failed = !error.empty();
    const double time_s = has_failed ? clock.elapsed_s() : std::numeric_limits<double>::infinity();
    if (has_failed) {
      world_.note_error(error);
      abort();  // This closes the rank's connections, which ends the others' waits too.
    }
    const auto failed_ranks = static_cast<int>(world_.sum(has_failed ? 1 : 0));
    if (failed_ranks == 0) return;
    abort();
    // The error of one rank causes errors on its peers, so the earliest error is the one to report.
    // The ranks' clocks did not start together, so a timeout gets a lead over the errors it causes.
    const double order = has_timed_out ? timeout_s_ / 2 : time_s;
    const int first = world_.first_with(order == world_.min(order));
    const std::string host = world_.broadcast(host_name(), first);
    std::string message =
        fmt::format("on rank {}: {} (host {})", first, world_.broadcast(error, first), host);
    if (failed_ranks > 1) {
      message += fmt::format("; the test failed on {}, on {}", counted(failed_ranks, "rank"),
                             hosts_where(world_, has_failed));
    }
    const bool was_waiting = world_.max(world_.rank() == first && has_timed_out ? 1 : 0) == 1;
    world_.note_error({});
    throw TransportFailure(message, {first, host, was_waiting ? "waiting" : "failed"});
  }

  void abort() {
    if (network_) network_->abort();
  }

  const Communicator& world_;
  Device& device_;
  double timeout_s_;
  Buffer<double> sent_;
  Buffer<double> received_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace

std::unique_ptr<Network> start_and_test(const TransportKind& kind, const Communicator& world,
                                        Device& device, double timeout_s) {
  // A library that gives up at the timeout needs time to abort, before the watchdog may act.
  const double grace_s = 5 + timeout_s / 6;
  const auto step =
      world.enter_step(fmt::format("the start-up of the transport {}", kind.name), grace_s);
  return TransportStart(world, device, timeout_s).run(kind);
}

}  // namespace assay
