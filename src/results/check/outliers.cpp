#include "results/check/outliers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/statistics.hpp"
#include "results/check/best_group.hpp"
#include "results/check/steadiness.hpp"

namespace assay::check {
namespace {

using namespace dataset;
using Status = Verdict::Status;

/// The bounds of the tolerance. Healthy GPUs of one model differ by a few per cent when they run at
/// their power limit. Links differ more, with their routes and their distance from the memory.
constexpr std::pair compute_tolerances = {0.04, 0.1};
constexpr std::pair link_tolerances = {0.1, 0.2};
constexpr double prior_sigma = 0.02;
/// A group or a slot is slower as a whole if its own median is this far below the fleet's.
constexpr double min_shared_deficit = 0.02;
/// A group of the site that is slower as a whole fails below this share, and else only warns.
constexpr double min_group_share = 0.85;
/// The best group is in doubt if it has less than this share of the single fastest rate.
constexpr double min_share_of_fastest = 0.8;
/// A part is compared with its history only if it has this many earlier rates.
constexpr std::size_t min_history = 3;

/// A fraction by which a rate is lower, as a difference of logarithms.
double log_margin(double tolerance) { return -std::log1p(-tolerance); }

/// A rate of 0 must not make a median infinite.
double log_of(double rate) { return std::log(std::max(rate, 1e-300)); }

MarginRule margin_rule(const Comparison& comparison, std::optional<double> tolerance) {
  if (tolerance) return {log_margin(*tolerance), log_margin(*tolerance), prior_sigma};
  const bool is_link = (*comparison.parts.front().run)["benchmark"] == "links";
  const auto [min, max] = is_link ? link_tolerances : compute_tolerances;
  // A difference between parts must also exceed what one part shows from trial to trial. The median
  // of three trials has 0.67 times their sigma.
  const double noise = 0.67 * trial_sigma(comparison);
  return {log_margin(min), std::max(log_margin(max), 5 * noise), std::max(prior_sigma, noise)};
}

/// Judges the parts of one comparison against each other.
class PeerTest {
 public:
  PeerTest(const Hosts& hosts, const Comparison& comparison, const MarginRule& rule)
      : hosts_(hosts), comparison_(comparison), rule_(rule) {
    std::vector<Contender> all;
    std::map<std::string, std::vector<Contender>> groups;
    std::map<int, std::vector<Contender>> slots;
    for (const PartRates& rates : comparison.parts) {
      const std::string host = rates.host();
      const Contender& contender = all.emplace_back(
          Contender{log_of(rates.rate), rates.part->places.size() > 1 ? rates.part->part : host,
                    !hosts[host].is_retested_alone});
      if (fastest_ == nullptr || rates.rate > fastest_->rate) fastest_ = &rates;
      if (rates.part->places.empty()) continue;
      origins_.insert(contender.host);
      groups[group_of(rates)].push_back(contender);
      if (const int slot = slot_of(rates); slot >= 0) slots[slot].push_back(contender);
    }
    best_ = best_group(all, rule);
    for (const auto& [group, own] : groups) {
      const auto is_elsewhere = [&, &first = own[0]](const Contender& other) {
        return other.host != first.host;
      };
      const bool has_several = std::ranges::any_of(own, is_elsewhere);
      if (!group.empty() && groups.size() > 1 &&
          (has_several || hosts.is_in_lesser_group(own[0].host)))
        groups_[group] = best_group(own, rule);
    }
    for (const auto& [slot, own] : slots) {
      if (own.size() > 1 && slots.size() > 1) slots_[slot] = best_group(own, rule);
    }
  }

  Verdict judge(const PartRates& rates) const {
    Verdict verdict = comparison_.verdict_on(hosts_.fleet(), rates, "outliers");
    const double usual = std::exp(best_.median);
    const std::size_t count = comparison_.parts.size();
    verdict.share = rates.rate / usual;
    verdict.message = fmt::format(
        "{} is {:.1f}% of {}, the median of {}{}", rates.text_of(rates.rate), 100 * verdict.share,
        rounded_text(usual),
        best_.size < count ? fmt::format("the best group, {} of ", best_.size) : "", count);
    const double value = log_of(rates.rate);
    const bool is_as_slot = is_as_usual_in(slots_, slot_of(rates), value) &&
                            best_.median - value < rule_.max + best_.margin;
    if (!best_.is_outlier(value) || is_as_slot) {
      verdict.status = Status::passed;
      // The GPUs of a single node may all have the same fault.
      if (origins_.size() > 1) verdict.evidence = Evidence::comparable_nodes;
      doubt_if_far_behind(rates, verdict);
    } else if (const std::string group = group_of(rates); is_as_usual_in(groups_, group, value)) {
      verdict.message += ", as in all of " + group;
      if (groups_.at(group).median - best_.median > std::log(min_group_share) ||
          hosts_.is_in_lesser_group(rates.part->places[0].host)) {
        verdict.status = Status::warning;
        verdict.evidence = Evidence::comparable_nodes;
      }
    }
    return verdict;
  }

  /// A note on a part that was too slow before its host was retested, which may explain why a run
  /// on several hosts was slow then.
  std::optional<Verdict> judge_previous(const PartRates& rates) const {
    const bool is_repaired =
        hosts_[rates.host()].is_retested_alone || retest_number(*rates.run) > 0;
    if (rates.previous_run == nullptr || !is_repaired || best_.admits(log_of(rates.previous_rate)))
      return std::nullopt;
    Verdict verdict = comparison_.verdict_on(hosts_.fleet(), rates, "outliers");
    verdict.status = Status::note;
    verdict.run = rates.previous_run;
    verdict.was_failure = true;
    verdict.message =
        fmt::format("{} was {:.1f}% of the best group's rate", rates.text_of(rates.previous_rate),
                    100 * rates.previous_rate / std::exp(best_.median));
    return verdict;
  }

 private:
  std::string group_of(const PartRates& rates) const {
    return rates.part->places.empty() ? "" : hosts_.fleet().group_of(rates.part->places[0].host);
  }
  int slot_of(const PartRates& rates) const {
    return rates.host().empty() ? -1 : hosts_[rates.host()].slot_of(rates.part->places[0].gpu);
  }

  /// Whether a value is the norm in a subset of the fleet that is slower as a whole.
  template <class Key>
  bool is_as_usual_in(const std::map<Key, BestGroup>& subsets, const Key& key, double value) const {
    const auto own = subsets.find(key);
    return own != subsets.end() && own->second.median < best_.median - min_shared_deficit &&
           !own->second.is_outlier(value);
  }

  /// Too few parts are fast to set the standard, but they are too fast to be ignored.
  void doubt_if_far_behind(const PartRates& rates, Verdict& verdict) const {
    const double gap = log_of(fastest_->rate) - std::max(best_.median, log_of(rates.rate));
    if (gap <= std::max(-std::log(min_share_of_fastest), rule_.max)) return;
    verdict.status = Status::warning;
    verdict.message += fmt::format(", but only {:.1f}% of the rate of {}",
                                   100 * rates.rate / fastest_->rate, fastest_->part->part);
  }

  const Hosts& hosts_;
  const Comparison& comparison_;
  MarginRule rule_;
  BestGroup best_{};
  std::map<std::string, BestGroup> groups_;
  std::map<int, BestGroup> slots_;
  const PartRates* fastest_ = nullptr;
  /// The hosts, or sets of hosts, that the parts belong to.
  std::set<std::string> origins_;
};

/// Compares a part with its own earlier rates. `against_peers` is its verdict among others, if any.
void add_history(const Fleet& fleet, const Comparison& comparison, const PartRates& rates,
                 const MarginRule& rule, std::optional<Verdict>& against_peers,
                 Verdicts& verdicts) {
  if (rates.earlier.size() < min_history) return;
  std::vector<double> logs(rates.earlier.size());
  std::ranges::transform(rates.earlier, logs.begin(), log_of);
  const RobustBaseline history = RobustBaseline::of(logs);
  const double usual = std::exp(history.usual);
  const std::string past = fmt::format("{:.1f}% of {}, its own median in {} earlier runs",
                                       100 * rates.rate / usual, rounded_text(usual), logs.size());
  if (against_peers) against_peers->message += ", and " + past;
  if (against_peers && against_peers->status == Status::failed) return;
  Verdict& verdict = verdicts.emplace_back(comparison.verdict_on(fleet, rates, "history"));
  verdict.message = fmt::format("{} is {}", rates.text_of(rates.rate), past);
  const double margin = history.margin(logs.size() < 4 ? rule.max : rule.min, rule.max);
  if (log_of(rates.rate) >= history.usual - margin) {
    verdict.status = Status::passed;
  } else if (against_peers) {
    // The comparable parts have slowed down too, so the cause is probably outside this node.
    verdict.status = Status::warning;
  }
}

}  // namespace

Verdicts outlier_verdicts(const Hosts& hosts, const std::vector<Comparison>& comparisons,
                          std::optional<double> tolerance) {
  Verdicts verdicts;
  std::map<std::string, std::pair<Places, std::set<std::string>>> uncompared;
  for (const Comparison& comparison : comparisons) {
    const MarginRule rule = margin_rule(comparison, tolerance);
    const PeerTest peers(hosts, comparison, rule);
    for (const PartRates& rates : comparison.parts) {
      std::optional<Verdict> verdict;
      if (comparison.parts.size() > 1) {
        verdict = peers.judge(rates);
        if (const auto previous = peers.judge_previous(rates)) verdicts.push_back(*previous);
      } else {
        uncompared[rates.part->part].first = rates.part->places;
        uncompared[rates.part->part].second.insert(exact_text((*rates.run)["benchmark"]));
      }
      add_history(hosts.fleet(), comparison, rates, rule, verdict, verdicts);
      if (verdict) verdicts.push_back(std::move(*verdict));
    }
  }
  for (const auto& [part, entry] : uncompared) {
    verdicts.push_back({"outliers", part, Status::skipped,
                        fmt::format("no comparable host or GPU ran the same workload in {}",
                                    fmt::join(entry.second, ", ")),
                        entry.first});
  }
  return verdicts;
}

}  // namespace assay::check
