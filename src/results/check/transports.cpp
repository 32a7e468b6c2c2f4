#include "results/check/transports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "record/description.hpp"
#include "results/check/check.hpp"

namespace assay::check {
namespace {

using namespace dataset;

/// Transports add up in different orders, so their answers differ by rounding.
constexpr double max_answer_difference = 1e-6;
/// A relative residual below this has reached the level of rounding errors.
constexpr double min_compared_residual = 1e-10;

struct AnswerDifference {
  double relative = 0;
  std::string path;  ///< Where the answers differ most.
};

/// The largest relative difference between the answers of two runs. It is infinite if a value is
/// missing or is not finite. Of two residual histories, the common iterations are compared.
AnswerDifference answer_difference(const RecordedRun& a, const RecordedRun& b) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  AnswerDifference largest;
  for (const std::string& path : description_named(a["benchmark"]).answers) {
    if (!a.per_device.answers.contains(path) || !b.per_device.answers.contains(path)) {
      return {infinity, path};
    }
    const std::vector<double>& xs = a.per_device.answers.at(path);
    const std::vector<double>& ys = b.per_device.answers.at(path);
    const bool is_history = std::max(xs.size(), ys.size()) > 1;
    // A residual that is close to its target can take one more iteration by rounding alone.
    if (std::abs(std::ssize(xs) - std::ssize(ys)) > 1) return {infinity, path};
    for (std::size_t i = 0; i < std::min(xs.size(), ys.size()); ++i) {
      if (!std::isfinite(xs[i] - ys[i])) return {infinity, path};
      const double size = std::max(std::abs(xs[i]), std::abs(ys[i]));
      if (size == 0 || (is_history && size < min_compared_residual)) continue;
      const double relative = std::abs(xs[i] - ys[i]) / size;
      if (relative > largest.relative) largest = {relative, path};
    }
  }
  return largest;
}

/// How the run moved its data. Only runs that differ in this can confirm each other.
std::string route_of(const RecordedRun& run) {
  if (run["ranks"] == 1) return "a single rank";
  return fmt::format("{} on {} ranks", exact_text(run["transport"]), exact_text(run["ranks"]));
}

/// The runs of each problem that have passed their own checks. The most trusted run is first: one
/// without a transport, or else one with MPI through the host.
std::map<Fields, std::vector<const RecordedRun*>> runs_by_problem(const Fleet& fleet) {
  std::map<Fields, std::vector<const RecordedRun*>> problems;
  for (const RecordedRun* run : fleet.runs()) {
    if (!run->has_passed() || (*run)["program"] != "assay") continue;
    for (const Description* benchmark : descriptions()) {
      if ((*run)["benchmark"] != benchmark->name || benchmark->answers.empty()) continue;
      Fields problem = only(run->settings, benchmark->answer_settings);
      problem["benchmark"] = benchmark->name;
      problems[problem].push_back(run);
    }
  }
  for (auto& [problem, runs] : problems) {
    std::ranges::stable_sort(runs, {}, [](const RecordedRun* run) {
      return std::pair((*run)["ranks"] != 1, (*run)["transport"] != "mpi");
    });
  }
  return problems;
}

class TransportChecker {
 public:
  explicit TransportChecker(const Fleet& fleet) : fleet_(fleet) {}

  TransportCheck run(Verdicts verdicts) {
    verdicts_ = std::move(verdicts);
    for (const auto& [problem, runs] : runs_by_problem(fleet_)) compare_answers(runs);
    require_several_ranks();
    note_shared_gpus();
    return {table(), std::move(verdicts_)};
  }

 private:
  void compare_answers(const std::vector<const RecordedRun*>& runs) {
    const RecordedRun& reference = *runs.front();
    const bool has_other_route = std::ranges::any_of(
        runs, [&](const RecordedRun* run) { return route_of(*run) != route_of(reference); });
    for (const RecordedRun* run : std::span(runs).subspan(1)) {
      const auto [relative, path] = answer_difference(reference, *run);
      const bool is_equal = relative <= max_answer_difference;
      Verdict& verdict = verdicts_.emplace_back(fleet_.verdict_on(*run, "answers"));
      verdict.status = passed_if(is_equal);
      verdict.message =
          std::isinf(relative)
              ? fmt::format("{} with {} is missing or does not match that with {}", path,
                            route_of(*run), route_of(reference))
              : fmt::format("{} with {} differs by {:.2g} from that with {}, and the limit is {}",
                            is_equal ? "the answer" : path, route_of(*run), relative,
                            route_of(reference), max_answer_difference);
      answers_[run] = {{"answer", !is_equal         ? "DIFFERENT"
                                  : has_other_route ? "equal"
                                                    : "uncompared"}};
      put(answers_[run], "difference", relative);
    }
    answers_[&reference] = {{"answer", has_other_route ? "reference" : "uncompared"}};
    if (has_other_route) return;
    Verdict& verdict = verdicts_.emplace_back(fleet_.verdict_on(reference, "answers"));
    verdict.status = Verdict::Status::warning;
    verdict.message = fmt::format("the answer with {} has no other transport to be compared with",
                                  route_of(reference));
  }

  /// A job whose GPUs each worked alone has tested none of their transports. Neither has a study
  /// that left out its optional points because it found none of the site's GPUs.
  void require_several_ranks() {
    const bool has_gpus = std::ranges::any_of(fleet_.runs(), [](const RecordedRun* run) {
      return (*run)["gpus"] > 0 || number_of(run->per_device.site, "gpus") > 0;
    });
    std::set<std::string> tested;
    for (const RecordedRun* run : fleet_.runs()) {
      const bool exchanges = answers_.contains(run) || (*run)["benchmark"] == "links";
      if (run->has_passed() && exchanges && (*run)["ranks"] > 1 &&
          ((*run)["gpus"] > 0) == has_gpus) {
        tested.insert(exact_text((*run)["benchmark"]));
      }
    }
    const char* const devices = has_gpus ? "GPUs" : "CPUs";
    if (tested.empty()) {
      verdicts_.push_back(
          {"transports", devices, Verdict::Status::failed,
           fmt::format("no run that exchanges data has passed on several ranks{}",
                       has_gpus ? "; a study needs a site file with gpus_per_node for that, and "
                                  "'assay info' must show the GPUs"
                                : "")});
      return;
    }
    for (const Description* benchmark : descriptions()) {
      if (benchmark->answers.empty() || tested.contains(benchmark->name)) continue;
      verdicts_.push_back(
          {"transports", devices, Verdict::Status::note,
           fmt::format("no run of {} has passed on several ranks", benchmark->name)});
    }
  }

  void note_shared_gpus() {
    if (std::ranges::none_of(fleet_.runs(), shares_gpus)) return;
    verdicts_.push_back({"transports", "GPUs", Verdict::Status::note,
                         "ranks that share a GPU take turns, so their rates have no prediction"});
  }

  static bool shares_gpus(const RecordedRun* run) {
    const Json& gpus = (*run)["gpus"];
    return gpus > 0 && (*run)["ranks"] > gpus &&
           (*run)["backend"].dump().find('+') == std::string::npos;
  }

  Table table() const {
    const Names columns = {"benchmark", "backend",   "nodes",  "ranks",
                           "transport", "status",    "answer", "difference",
                           "measured",  "predicted", "share",  "unit"};
    Table table{
        .columns = columns, .value_columns = columns, .title = "Answers and rates by transport"};
    for (const RecordedRun* run : fleet_.runs()) {
      Fields row = only(run->settings, columns);
      row["status"] = (*run)["status"];
      if (answers_.contains(run)) row.insert(answers_.at(run).begin(), answers_.at(run).end());
      if (run->counts()) row["measured"] = (*run)["score"];
      const Expectation& expected = run->per_device.expected_score;
      if (run->counts() && !expected.is_of_a_larger_problem && !shares_gpus(run)) {
        put(row, "predicted", expected.rate);
        put(row, "share", number_of(row, "measured") / expected.rate);
      }
      table.rows.push_back(std::move(row));
    }
    std::ranges::stable_sort(table.rows, {}, [](const Fields& row) {
      return std::vector{value_of(row, "backend"), value_of(row, "nodes"),
                         value_of(row, "benchmark"), value_of(row, "ranks"),
                         Json(value_of(row, "transport") != "mpi")};
    });
    return table;
  }

  const Fleet& fleet_;
  Verdicts verdicts_;
  /// The columns `answer` and `difference` of each run that has an answer to compare.
  std::map<const RecordedRun*, Fields> answers_;
};

}  // namespace

TransportCheck check_transports(const Fleet& fleet, const Verdicts& waiting, bool is_strict) {
  Verdicts verdicts = run_verdicts(fleet);
  verdicts.insert(verdicts.end(), waiting.begin(), waiting.end());
  TransportCheck check = TransportChecker(fleet).run(std::move(verdicts));
  if (is_strict) std::ranges::for_each(check.verdicts, make_strict);
  return check;
}

}  // namespace assay::check
