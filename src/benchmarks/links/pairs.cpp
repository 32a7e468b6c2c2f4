#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "benchmarks/links/findings.hpp"
#include "benchmarks/links/tests.hpp"

namespace assay::links {
namespace {

constexpr int no_partner = -1;

/// Times a bidirectional exchange with `partner`. Returns the seconds of each sample, by the slower
/// rank's clock. Collective, so a rank without a partner must call it too.
std::vector<double> time_exchanges(const TestContext& context, int partner, std::int64_t words,
                                   double& wrong_words) {
  Payload& payload = context.payload;
  const Communicator& world = context.job.world;
  std::vector<Swap> swaps;
  if (partner != no_partner) swaps.push_back({partner, 0, static_cast<int>(words)});
  const auto exchange = context.transport.plan_exchange(swaps);
  context.transport.connect();
  if (partner == no_partner) return {};

  const auto value_of_partner = [&](double mine) {
    double theirs = 0;
    world.send_receive({&partner, 1}, &mine, 0, {&partner, 1}, &theirs, sizeof(double));
    return theirs;
  };
  const Batch batch = payload.batch(words, 64);
  std::vector<double> times_s;
  for (int sample = 0; sample <= context.plan.samples; ++sample) {
    payload.reset(batch);
    value_of_partner(0);
    const double time_s = payload.time(batch, [&](std::int64_t index) {
      exchange->begin(as_doubles(payload.own() + index), as_doubles(payload.slots() + index));
      exchange->end();
    });
    const double longer_s = std::max(time_s, value_of_partner(time_s));
    if (sample > 0) times_s.push_back(longer_s);
    wrong_words += payload.count_wrong(payload.fetch(batch), 0, batch.all_words(),
                                       [&](std::int64_t index) { return word_of(partner, index); });
  }
  return times_s;
}

/// Measures the links of all rounds, and returns them in the order of the rounds.
std::vector<Link> run_rounds(const TestContext& context, Link::Kind kind,
                             const std::vector<Round>& rounds) {
  const Communicator& world = context.job.world;
  const std::vector<Endpoint>& ends = context.plan.layout.ends;
  const std::int64_t bytes = context.plan.max_bytes;
  std::vector<Link> links;
  // Three figures for each link: the latency, the bandwidth and the number of wrong words.
  std::vector<double> figures;
  double done = 0;
  for (const Round& round : rounds) {
    int partner = no_partner;
    std::size_t mine = 0;
    for (const Pairing& pairing : round) {
      for (const auto& [a, b] : pairing) {
        if (a == world.rank() || b == world.rank()) {
          partner = a + b - world.rank();
          mine = 3 * links.size();
        }
        links.push_back({kind, ends[a], ends[b]});
      }
    }
    figures.resize(3 * links.size());
    double wrong_words = 0;
    world.barrier();
    const double latency_s = median(time_exchanges(context, partner, 1, wrong_words));
    world.barrier();
    const double time_s = median(time_exchanges(context, partner, bytes / word_bytes, wrong_words));
    if (partner > world.rank()) {
      figures[mine] = latency_s;
      figures[mine + 1] = static_cast<double>(bytes) / 1e9 / time_s;
    }
    if (partner != no_partner) figures[mine + 2] = wrong_words;
    context.job.console.progress(++done / static_cast<double>(rounds.size()));
  }
  world.sum_in_place(figures);
  for (std::size_t i = 0; i < links.size(); ++i) {
    links[i].latency_s = figures[3 * i];
    links[i].gbyte_per_s = figures[3 * i + 1];
    links[i].wrong_words = figures[3 * i + 2];
  }
  return links;
}

}  // namespace

std::vector<Link> test_pairs(const TestContext& context, Link::Kind kind,
                             const std::vector<Round>& rounds) {
  std::vector<Link> links = run_rounds(context, kind, rounds);
  std::map<RankPair, Link*> by_ranks;
  for (Link& link : links) by_ranks[{link.from.rank, link.to.rank}] = &link;

  const Baseline baseline(links);
  const auto is_slow = [&](const RankPair& pair) { return baseline.is_slow(*by_ranks.at(pair)); };
  std::vector<Pairing> suspects;
  for (const Round& round : rounds) {
    std::ranges::copy_if(round, std::back_inserter(suspects), [&](const Pairing& pairing) {
      return std::ranges::any_of(pairing, is_slow);
    });
  }
  if (suspects.empty()) return links;
  context.job.console.phase("Timing the slow links again");
  const auto max_rounds = static_cast<int>(2 * rounds.size());
  for (const Link& again : run_rounds(context, kind, quiet_rounds(suspects, max_rounds))) {
    Link& link = *by_ranks.at({again.from.rank, again.to.rank});
    link.wrong_words += again.wrong_words;
    if (!baseline.is_slow(link)) continue;
    link.latency_s = std::min(link.latency_s, again.latency_s);
    link.gbyte_per_s = std::max(link.gbyte_per_s, again.gbyte_per_s);
  }
  return links;
}

}  // namespace assay::links
