#include "study/run/retest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/hostlist.hpp"
#include "base/spelling.hpp"
#include "formats/text.hpp"
#include "results/check/retests.hpp"
#include "study/run/launch.hpp"
#include "study/run/progress.hpp"

namespace assay::study {
namespace {

void require_all_known(const Words& names, const std::set<std::string>& known, const char* kind) {
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    throw InputError(fmt::format("the study has no {} '{}'{}", kind, name,
                                 suggestion(name, {known.begin(), known.end()})));
  }
}

void keep_chosen_points(Study& study, const Words& hosts, const Words& experiments) {
  std::set<std::string> known_hosts;
  std::set<std::string> known_experiments;
  for (const Point& point : study.points) {
    for (const std::string& host : planned_hosts(study.site, point)) known_hosts.insert(host);
    known_experiments.insert(point.experiment);
  }
  if (known_hosts.empty() && !hosts.empty())
    throw InputError("the study's site names no hosts: leave out --hosts to repeat all its runs");
  if (!known_hosts.empty() && hosts.empty() && experiments.empty())
    throw InputError("give --hosts or --experiment, to say what to retest");
  require_all_known(hosts, known_hosts, "run on the host");
  require_all_known(experiments, known_experiments, "experiment");

  const std::set<std::string> chosen(hosts.begin(), hosts.end());
  std::erase_if(study.points, [&](const Point& point) {
    if (!experiments.empty() && std::ranges::count(experiments, point.experiment) == 0) return true;
    const Words own = planned_hosts(study.site, point);
    const auto count =
        std::ranges::count_if(own, [&](const std::string& host) { return chosen.contains(host); });
    // A node's network cannot be tested without a partner. Larger runs join only on request.
    const bool needs_all = own.size() > 2 && experiments.empty();
    return !hosts.empty() && count < (needs_all ? std::ssize(own) : 1);
  });
  if (study.points.empty()) throw InputError("no point of the study is left to retest");
}

bool is_unfinished_retest_of(const Folder& folder, const Study& study) {
  if (!exists(folder.manifest())) return false;
  const Study stored = read_manifest(folder.manifest()).study;
  const auto id_of = [](const Point& point) { return point.identity.id; };
  return std::ranges::equal(stored.points, study.points, {}, id_of, id_of) &&
         !Progress(folder, interleave(stored.points)).missing().empty();
}

}  // namespace

int retest_number_of(const PointSpec& point) {
  const auto tag = point.tags.find(check::retest_tag);
  return tag == point.tags.end() ? 0 : to_number<int>(tag->second).value_or(1);
}

Retest plan_retest(const std::filesystem::path& root, const Words& hosts,
                   const Words& experiments) {
  Retest retest{Folder(root).study()};
  if (std::ranges::any_of(retest.study.points, retest_number_of)) {
    throw InputError(
        fmt::format("'{}' holds a retest: give the folder of the study itself", root.string()));
  }
  keep_chosen_points(retest.study, expand_hosts(hosts), experiments);
  retest.study.former_points.clear();

  constexpr std::string_view prefix = "retest-";
  std::set<int> numbers = {0};
  for (const auto& entry : std::filesystem::directory_iterator(root)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix))
      numbers.insert(to_number<int>(name.substr(prefix.size())).value_or(0));
  }
  const auto folder_of = [&](int number) { return root / fmt::format("{}{}", prefix, number); };
  const auto unfinished = std::ranges::find_if(numbers, [&](int number) {
    return is_unfinished_retest_of(Folder(folder_of(number)), retest.study);
  });
  const int number = unfinished != numbers.end() ? *unfinished : *numbers.rbegin() + 1;
  retest.folder = folder_of(number);
  for (Point& point : retest.study.points) point.tags[check::retest_tag] = std::to_string(number);
  return retest;
}

}  // namespace assay::study
