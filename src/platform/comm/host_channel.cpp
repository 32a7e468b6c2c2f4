#include "platform/comm/host_channel.hpp"

#include <cstring>
#include <utility>

namespace assay {
namespace {

void keep_better(const void* other, void* kept, int bytes) {
  MaxLoc offered{};
  MaxLoc held{};
  std::memcpy(&offered, other, sizeof(MaxLoc));
  std::memcpy(&held, kept, sizeof(MaxLoc));
  if (offered.beats(held)) std::memcpy(kept, other, bytes);
}

class MpiHostChannel final : public HostChannel {
 public:
  explicit MpiHostChannel(Communicator group)
      : group_(std::move(group)), rounds_(maxloc_rounds(group_.rank(), group_.size())) {}

  void all_reduce_maxloc(void* record, int bytes) override {
    for (const auto& [to, from] : rounds_) {
      others_.resize(from.size() * bytes);
      group_.send_receive(to, record, 0, from, others_.data(), bytes);
      for (std::size_t at = 0; at < others_.size(); at += bytes) {
        keep_better(&others_[at], record, bytes);
      }
    }
  }

  void sum(std::span<double> values) override { group_.sum_in_place(values); }

 private:
  Communicator group_;
  std::array<MaxLocRound, 2> rounds_;
  std::vector<std::byte> others_;
};

}  // namespace

std::array<MaxLocRound, 2> maxloc_rounds(int rank, int ranks) {
  constexpr int max_team_size = 8;
  const std::int64_t teams = (ranks + max_team_size - 1) / max_team_size;
  const auto first = [&](std::int64_t team) { return static_cast<int>(team * ranks / teams); };
  const auto team_of = [&](int member) { return ((member + 1) * teams - 1) / ranks; };
  // The sizes of two teams differ by at most one. A rank that has no counterpart in a smaller team
  // picks a member by its own team's number, which spreads those extra messages.
  const auto source = [&](int receiver, std::int64_t team) {
    const int place = receiver - first(team_of(receiver));
    const int size = first(team + 1) - first(team);
    return first(team) + (place < size ? place : team_of(receiver) % size);
  };
  std::array<MaxLocRound, 2> rounds;
  for (int other = 0; other < ranks; ++other) {
    if (other == rank) continue;
    const bool is_teammate = team_of(other) == team_of(rank);
    MaxLocRound& round = rounds[is_teammate ? 0 : 1];
    if (is_teammate || source(other, team_of(rank)) == rank) round.to.push_back(other);
    if (is_teammate || source(rank, team_of(other)) == other) round.from.push_back(other);
  }
  return rounds;
}

std::unique_ptr<HostChannel> make_mpi_host_channel(const Communicator& group) {
  return group.size() > 1 ? std::make_unique<MpiHostChannel>(group) : nullptr;
}

}  // namespace assay
