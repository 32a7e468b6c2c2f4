#include "platform/comm/host_channel.hpp"

#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "support.hpp"

namespace assay {
namespace {

TEST(MaxLocRounds, MatchEverySendAndBringEveryRecordToEveryRank) {
  for (int ranks = 1; ranks <= 130; ++ranks) {
    std::vector<std::array<MaxLocRound, 2>> rounds(ranks);
    std::vector<std::set<int>> known(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      rounds[rank] = maxloc_rounds(rank, ranks);
      known[rank] = {rank};
    }
    for (const int round : {0, 1}) {
      const std::vector<std::set<int>> before = known;
      std::set<std::pair<int, int>> sent;
      std::set<std::pair<int, int>> received;
      for (int rank = 0; rank < ranks; ++rank) {
        for (const int to : rounds[rank][round].to) sent.emplace(rank, to);
        for (const int from : rounds[rank][round].from) {
          received.emplace(from, rank);
          known[rank].insert(before[from].begin(), before[from].end());
        }
        EXPECT_LE(std::ssize(rounds[rank][round].to), round == 0 ? 7 : 2 * ((ranks - 1) / 8));
      }
      ASSERT_EQ(sent, received) << ranks << " ranks";
    }
    for (const std::set<int>& records : known) ASSERT_EQ(std::ssize(records), ranks);
  }
}

TEST(HostChannels, KeepTheRecordWithTheLargestKeyAndThenTheLowestIndex) {
  const Communicator& world = test::world();
  const auto channel = make_mpi_host_channel(world);
  ASSERT_EQ(channel != nullptr, world.size() > 1);
  struct Record {
    MaxLoc maxloc;
    double origin;
  };
  for (int winner = 0; channel && winner < world.size(); ++winner) {
    // The winner's key ties with those of all lower ranks, and its index is the lowest among them.
    Record record{{world.rank() <= winner ? 2.0 : 1.0, 100 - world.rank()}, 1.0 * world.rank()};
    channel->all_reduce_maxloc(&record, sizeof(record));
    EXPECT_EQ(record.origin, winner);
  }
}

}  // namespace
}  // namespace assay
