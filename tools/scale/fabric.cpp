#include "scale/fabric.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace assay::scale {
namespace {

/// A rank of a ring forwards a chunk only when all of it has arrived.
constexpr double chunk_bytes = 512 << 10;
/// NCCL sends a point-to-point message of up to this size with the LL protocol.
constexpr double max_ll_bytes = 16 << 10;
/// The assumed rate at which one core receives and adds the values of an MPI all-reduce.
constexpr double host_sum_bytes_per_s = 10e9;
/// The assumed cost of posting one more MPI message, as a share of a message's latency.
constexpr double host_post_share = 0.1;

/// How a group's ranks are spread over the nodes.
struct Footprint {
  Footprint(std::span<const int> group, int node_ranks) : ranks(static_cast<int>(group.size())) {
    std::map<int, int> counts;
    for (const int rank : group) ++counts[rank / node_ranks];
    nodes = static_cast<int>(counts.size());
    for (const auto& [node, count] : counts) fewest_on_a_node = std::min(fewest_on_a_node, count);
  }

  int ranks;
  int nodes = 0;
  int fewest_on_a_node = ranks;
};

}  // namespace

bool Fabric::crosses_network(std::span<const int> group) const {
  return Footprint(group, node_ranks).nodes > 1;
}

/// Each of the group's GPUs on a node brings its own network adapter, and the channels use them
/// all.
double Fabric::bandwidth(std::span<const int> group) const {
  const Footprint footprint(group, node_ranks);
  double limit = channels * channel_bytes_per_s;
  if (footprint.ranks > footprint.nodes) limit = std::min(limit, near.bytes_per_s);
  if (footprint.nodes == 1) return limit;
  return std::min(limit, std::min(footprint.fewest_on_a_node, channels) * far.bytes_per_s);
}

Cost Fabric::fastest(double near_hops, double far_hops, double transfer_s) const {
  const auto latency_s = [&](double Latency::* protocol) {
    return jitter_s + base.*protocol + near_hops * near.hop.*protocol +
           far_hops * far.hop.*protocol;
  };
  const Cost simple{latency_s(&Latency::simple_s), transfer_s};
  const Cost ll{latency_s(&Latency::ll_s), 2 * transfer_s};
  return ll.total_s() < simple.total_s() ? ll : simple;
}

Cost Fabric::ring(std::span<const int> group, double bytes, int laps) const {
  if (group.size() == 1) return {};
  const Footprint footprint(group, node_ranks);
  const double fill_bytes = (footprint.ranks - 2) * std::min(bytes / laps, channels * chunk_bytes);
  return fastest(laps * (footprint.ranks - footprint.nodes), laps * (footprint.nodes - 1),
                 (fill_bytes + bytes) / bandwidth(group));
}

Cost Fabric::broadcast(std::span<const int> group, double bytes) const {
  return ring(group, bytes, 1);
}

/// The last rank's broadcast begins once the others have reached it, and then takes another lap.
Cost Fabric::all_gather(std::span<const int> group, double bytes) const {
  return ring(group, bytes, 2);
}

Cost Fabric::all_reduce(std::span<const int> group, double bytes) const {
  if (group.size() == 1) return {};
  const Footprint footprint(group, node_ranks);
  return fastest(2 * (std::ceil(1.0 * footprint.ranks / footprint.nodes) - 1),
                 2 * std::floor(std::log2(footprint.nodes)), 2 * bytes / bandwidth(group));
}

Cost Fabric::exchange(int rank, std::span<const Swap> swaps) const {
  std::vector<double> channels_s(channels);
  double latency_s = 0;
  double near_s = 0;
  double far_s = 0;
  for (std::size_t i = 0; i < swaps.size(); ++i) {
    const bool is_near = swaps[i].rank / node_ranks == rank / node_ranks;
    const LinkSpeed& link = is_near ? near : far;
    const double bytes = 8.0 * swaps[i].count;
    const bool is_ll = bytes <= max_ll_bytes;
    const double hop_s = is_ll ? link.hop.ll_s : link.hop.simple_s;
    const double sent_bytes = is_ll ? 2 * bytes : bytes;
    const double message_s = hop_s + sent_bytes / channel_bytes_per_s;
    double& channel_s = channels_s[i % channels];
    channel_s = serializes_peers ? channel_s + message_s : std::max(channel_s, message_s);
    latency_s = std::max(latency_s, hop_s);
    (is_near ? near_s : far_s) += sent_bytes / link.bytes_per_s;
  }
  return {jitter_s + base.simple_s + latency_s,
          std::max({near_s, far_s, std::ranges::max(channels_s) - latency_s})};
}

double Fabric::host_maxloc_s(std::span<const int> group, double bytes) const {
  const auto messages_s = [&](int rank, const std::vector<int>& peers) {
    if (peers.empty()) return 0.0;
    const bool is_far = std::ranges::any_of(
        peers, [&](int peer) { return group[peer] / node_ranks != group[rank] / node_ranks; });
    const LinkSpeed& link = is_far ? far : near;
    const auto count = static_cast<double>(peers.size());
    return link.host_hop_s * (1 + (count - 1) * host_post_share) + count * bytes / link.bytes_per_s;
  };
  const auto ranks = static_cast<int>(group.size());
  std::array<double, 2> rounds_s{};
  for (int rank = 0; rank < ranks; ++rank) {
    const std::array rounds = maxloc_rounds(rank, ranks);
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      rounds_s[i] =
          std::max({rounds_s[i], messages_s(rank, rounds[i].to), messages_s(rank, rounds[i].from)});
    }
  }
  return rounds_s[0] + rounds_s[1];
}

Cost Fabric::host_all_reduce(std::span<const int> group, double bytes) const {
  if (group.size() == 1) return {};
  const Footprint footprint(group, node_ranks);
  // Ranks beyond a power of two need one more round at each end.
  const double doublings = std::floor(std::log2(footprint.ranks));
  const double extra_rounds = std::exp2(doublings) == footprint.ranks ? 0 : 2;
  const double rounds = doublings + extra_rounds;
  const double far_rounds =
      footprint.nodes == 1 ? 0 : rounds - std::floor(std::log2(footprint.fewest_on_a_node));
  const double latency_s = far_rounds * far.host_hop_s + (rounds - far_rounds) * near.host_hop_s;
  const double pass_s =
      bytes / std::min(host_sum_bytes_per_s, (footprint.nodes == 1 ? near : far).bytes_per_s);
  const Cost doubling{latency_s, rounds * pass_s};
  const Cost scattered{2 * latency_s, (2 + extra_rounds) * pass_s};
  return doubling.total_s() < scattered.total_s() ? doubling : scattered;
}

}  // namespace assay::scale
