#include "dataset/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "dataset/outliers.hpp"
#include "record/settings_file.hpp"

namespace assay::dataset {
namespace {

constexpr double default_tolerance = 0.1;

std::string metric_of(const Json& limit) { return limit.value("metric", "score"); }

void require_sense(const Json& limit) {
  Names columns = setting_columns();
  std::ranges::copy(result_columns(), std::back_inserter(columns));
  about({"metric"}, [&] { require_column(metric_of(limit), columns); });
  for (const auto& item : limit["where"].items()) {
    about({"where", item.key()}, [&] { require_column(item.key(), columns); });
  }
  if (!limit.contains("min") && !limit.contains("max")) throw InputError("it has no min or max");
  if (number_at(limit, "/min") > number_at(limit, "/max")) {
    throw SettingError({"min"}, "its min is above its max");
  }
}

bool matches(const RecordedRun& run, const Json& where) {
  for (const auto& [column, wanted] : where.items()) {
    const Json& value = run[column];
    // A single value is a list of one. Tags are text, even if they look like numbers.
    const auto is_equal = [&](const Json& choice) {
      return exact_text(choice) == exact_text(value);
    };
    if (value.is_null() || std::none_of(wanted.begin(), wanted.end(), is_equal)) return false;
  }
  return true;
}

std::string subject_of(const RecordedRun& run) {
  const std::string file = run["file"];
  return run.hosts.empty() ? file : fmt::format("{} ({})", exact_text(run["hosts"]), file);
}

Verdict judge(const RecordedRun& run, const Json& limit) {
  std::string metric = metric_of(limit);
  double value = run[metric].is_number() ? run[metric].get<double>() : std::nan("");
  const std::string unit = metric == "score" ? fmt::format(" {}", exact_text(run["unit"])) : "";
  if (limit.contains("per")) {
    const std::string per = limit["per"];
    value /= number_of(run.settings, per + "s");
    metric += " per " + per;
  }
  Verdict verdict{limit["name"], subject_of(run), Verdict::Status::failed};
  if (!std::isfinite(value)) {
    verdict.message = "it has no " + metric;
    return verdict;
  }
  verdict.message = fmt::format("{} is {}{}", metric, rounded_text(value), unit);
  if (value < number_at(limit, "/min")) {
    verdict.message += ", below " + exact_text(limit["min"]);
  } else if (value > number_at(limit, "/max")) {
    verdict.message += ", above " + exact_text(limit["max"]);
  } else {
    verdict.status = Verdict::Status::passed;
  }
  return verdict;
}

void apply_limit(const Dataset& dataset, const Json& limit, const Names& hosts,
                 Verdicts& verdicts) {
  const std::size_t before = verdicts.size();
  std::set<std::string> untested(hosts.begin(), hosts.end());
  for (const RecordedRun& run : dataset.runs) {
    if (!run.has_passed() || !matches(run, limit["where"])) continue;
    verdicts.push_back(judge(run, limit));
    for (const std::string& host : run.hosts) untested.erase(host);
  }
  if (hosts.empty() && verdicts.size() == before) untested = {"all hosts"};
  for (const std::string& host : untested) {
    verdicts.push_back({limit["name"], host, Verdict::Status::failed,
                        "no run that passed matches " + limit["where"].dump()});
  }
}

}  // namespace

Json read_limits(const std::filesystem::path& file) {
  const SettingsFile settings(file, limits_schema_text());
  for (std::size_t i = 0; i < settings.json()["limits"].size(); ++i) {
    const Json::json_pointer place = Json::json_pointer("/limits") / i;
    const Json& limit = settings.json()[place];
    try {
      require_sense(limit);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: limit '{}': {}", settings.where(place / place_of(error)),
                                   exact_text(limit["name"]), error.what()));
    }
  }
  return settings.json();
}

Verdicts check(const Dataset& dataset, const Json& limits) {
  Verdicts verdicts;
  for (const Damage& damage : dataset.damaged) {
    verdicts.push_back({"runs", damage.file, Verdict::Status::failed, damage.fault});
  }
  for (const RecordedRun& run : dataset.runs) {
    verdicts.push_back({"runs", subject_of(run), passed_if(run.has_passed()),
                        describe(run.results, {"status", "message"})});
  }
  const Names hosts = limits.value("hosts", Names());
  for (const Json& limit : limits["limits"]) apply_limit(dataset, limit, hosts, verdicts);
  const double tolerance = limits.value("outlier_tolerance", default_tolerance);
  std::ranges::copy(outlier_verdicts(dataset, tolerance), std::back_inserter(verdicts));
  return verdicts;
}

}  // namespace assay::dataset
