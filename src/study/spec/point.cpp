#include "study/spec/point.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "study/spec/private_texts.hpp"
#include "study/spec/variables.hpp"

namespace assay::study {
namespace {

std::string hash_of_spelling(const PointSpec& spec) {
  nlohmann::json words = {spec.experiment, spec.benchmark, spec.scaling, spec.host,
                          spec.nodes,      spec.ranks,     spec.flags,   spec.tags};
  if (spec.is_external() || !spec.environment.empty()) {
    words.push_back({spec.program.name, spec.program.command, spec.environment});
  }
  if (!spec.variables.empty()) words.push_back(spec.variables);
  return fmt::format("{:016x}", hash_of(words.dump()));
}

}  // namespace

PointIdentity identity_of(const PointSpec& spec) {
  // Records show the id, and a guess at a password could be checked against this fast hash.
  const std::string id = hash_of_spelling(without_private_texts(spec));
  std::string words =
      fmt::format("{} {} {}nodes {}ranks", spec.program.name, spec.host, spec.nodes, spec.ranks);
  for (const auto& [key, value] : spec.variables)
    words += fmt::format(" {} {}", key, text_of(value));
  for (const auto& [key, value] : spec.flags) words += fmt::format(" {} {}", key, value);
  const std::string prefix =
      spec.experiment.starts_with(spec.benchmark) ? "" : spec.benchmark + "_";
  return {
      .id = id,
      .name = fmt::format("{}{}_{}_{}", prefix, slug(spec.experiment, 40), slug(words, 110), id),
      .spec_hash = hash_of_spelling(spec)};
}

void PointIdentity::choose_another_id() {
  name.resize(name.size() - id.size());
  id = fmt::format("{:016x}", hash_of(id + settings.dump()));
  name += id;
}

void to_json(nlohmann::json& json, const Point& point) {
  json = {{"spec", static_cast<const PointSpec&>(point)},
          {"identity", point.identity},
          {"estimate", point.estimate},
          {"provenance", point.provenance},
          {"optional", point.is_optional}};
}

void from_json(const nlohmann::json& json, Point& point) {
  point = {json.at("spec").get<PointSpec>(), json.at("identity"), json.at("estimate"),
           json.at("provenance")};
  point.is_optional = json.at("optional");
}

std::vector<Trial> interleave(const std::vector<Point>& points) {
  std::vector<Trial> runs;
  for (const Point& point : points) {
    for (int trial = 1; trial <= point.trials; ++trial) runs.push_back({&point, trial});
  }
  std::ranges::stable_sort(runs, {}, &Trial::trial);
  return runs;
}

}  // namespace assay::study
