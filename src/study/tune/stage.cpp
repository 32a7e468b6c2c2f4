#include "study/tune/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "record/keys.hpp"

namespace assay::tune {
namespace {

using Kind = Outcome::Kind;

/// A reason for being unofficial without its numbers, which differ from run to run.
std::string kind_of_reason(std::string reason) {
  std::erase_if(reason, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return reason;
}

Error default_failure(const Candidate& candidate, const Outcome& outcome) {
  const std::string subject = fmt::format("the default ({})", candidate.title());
  if (outcome.kind == Kind::wrong_answer) {
    return {ExitStatus::failed, fmt::format("{} gave a wrong answer, so nothing is tuned: {}",
                                            subject, outcome.message)};
  }
  if (outcome.kind == Kind::missing) {
    return {ExitStatus::bad_input, fmt::format("{} has no result: {}", subject, outcome.message)};
  }
  return {ExitStatus::environment, fmt::format("{} does not run: {}", subject, outcome.message)};
}

}  // namespace

void Rejections::add(const Entry& entry, const std::string& reason, Kind kind) {
  const bool is_wrong = kind == Kind::wrong_answer;
  if (positions_.insert(entry.position).second || is_wrong) {
    list_.push_back({entry.candidate, reason, is_wrong});
  }
}

bool Rejections::cover(const Position& position) const {
  return positions_.contains(position) ||
         std::ranges::any_of(std::array{Axis::transport, Axis::size}, [&](Axis axis) {
           return positions_.contains(Position().with(axis, position[axis]));
         });
}

Outcome run_default(Evaluator& evaluator, const std::string& experiment, const Candidate& candidate,
                    double expected_s) {
  Outcome outcome = evaluator.evaluate({{experiment, candidate, 1, expected_s, true}}).front();
  if (outcome.kind != Kind::passed) throw default_failure(candidate, outcome);
  return outcome;
}

Stage::Stage(std::string experiment, Entry baseline, Evaluator& evaluator, Rejections& rejections)
    : experiment_(std::move(experiment)), evaluator_(evaluator), rejections_(rejections) {
  for (const std::string& reason : keys::ineligibility_reasons.of(baseline.record)) {
    excused_.insert(kind_of_reason(reason));
  }
  entries_.push_back(std::move(baseline));
}

Entries Stage::ranking() {
  Entries ranked;
  for (Entry& entry : entries_) {
    if (!entry.scores.empty() && !rejections_.cover(entry.position)) ranked.push_back(&entry);
  }
  std::ranges::stable_sort(ranked, std::greater(), &Entry::score);
  return ranked;
}

int Stage::run(const Entries& entries, double reserve_s) {
  Entries admitted;
  std::vector<Run> runs;
  double spare_s = evaluator_.left_s() - reserve_s;
  for (Entry* entry : entries) {
    if (entry->cost_s > spare_s || rejections_.cover(entry->position)) continue;
    spare_s -= entry->cost_s;
    admitted.push_back(entry);
    runs.push_back({experiment_, entry->candidate, ++entry->trials, entry->cost_s});
  }
  if (runs.empty()) return 0;
  const std::vector<Outcome> outcomes = evaluator_.evaluate(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) take(*admitted[i], outcomes[i]);
  return static_cast<int>(runs.size());
}

void Stage::take(Entry& entry, const Outcome& outcome) {
  if (outcome.kind == Kind::missing) return;
  const bool is_default = &entry == &baseline();
  if (is_default && outcome.kind == Kind::wrong_answer) {
    throw default_failure(entry.candidate, outcome);
  }
  if (outcome.kind != Kind::passed) {
    // The default has run before, so an error costs it only this trial.
    if (!is_default) rejections_.add(entry, outcome.message, outcome.kind);
    return;
  }
  for (const std::string& reason : keys::ineligibility_reasons.of(outcome.record)) {
    if (is_default || excused_.contains(kind_of_reason(reason))) continue;
    return rejections_.add(entry, "not eligible: " + reason, outcome.kind);
  }
  entry.scores.push_back(keys::score.of(outcome.record));
  entry.cost_s += (outcome.cost_s - entry.cost_s) / static_cast<double>(entry.scores.size());
  entry.record = outcome.record;
  std::set<std::string> hosts;
  for (const Json& host : outcome.record.at("machine").at("hosts")) {
    hosts.insert(host.at("name").get<std::string>());
  }
  host_sets_.insert(hosts);
}

}  // namespace assay::tune
