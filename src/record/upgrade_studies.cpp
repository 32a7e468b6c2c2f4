#include <algorithm>

#include "record/upgrades.hpp"

namespace assay {
namespace {

using Sorted = nlohmann::json;

/// HPCG's flag `strict` has become `shortcuts: none`. `is_inherited` says that an outer level of
/// the file gives `strict` too, which a false here must still undo.
void replace_strict(Json& part, bool is_inherited) {
  if (!part.contains("parameters") || !part["parameters"].contains("strict")) return;
  Json& parameters = part["parameters"];
  const Json strict = parameters["strict"];
  const auto shortcuts = [](const Json& value) { return value == true ? Json("none") : Json(); };
  const bool has_effect = strict.is_array() || strict == true;
  // The two flags excluded each other, and so this stays an error.
  if (has_effect && !parameters.value("shortcuts", Json()).is_null()) return;
  parameters.erase("strict");
  if (strict.is_array()) {
    parameters["shortcuts"] = Json::array();
    std::ranges::transform(strict, std::back_inserter(parameters["shortcuts"]), shortcuts);
  } else if (has_effect || is_inherited) {
    parameters.emplace("shortcuts", nullptr);
    if (has_effect) parameters["shortcuts"] = shortcuts(strict);
  }
}

/// Makes a stored point's HPCG flags mean today what they meant when its runs were made.
void upgrade_hpcg_flags(Sorted& point) {
  if (point.at("benchmark") != "hpcg") return;
  Sorted& flags = point.at("flags");
  if (flags.erase("strict") > 0) flags["shortcuts"] = "none";
  // Only the first release stored no settings. Its SymGS took all shortcuts by default.
  if (point["settings"].is_null() && flags.value("smoother", "") != "jacobi") {
    flags.emplace("shortcuts", "all");
  }
  if (point["settings"].is_object()) point["settings"].erase("strict");
  if (point.at("plan").contains("parameters")) point["plan"]["parameters"].erase("strict");
}

/// Version 1 had all keys of a point side by side, and gained keys without a new version.
Sorted split_point(Sorted old) {
  upgrade_hpcg_flags(old);
  Sorted spec = {{"environment", Sorted::object()},
                 {"public_variables", Sorted::array()},
                 {"program", Sorted::object()},
                 {"within", 0},
                 {"max_trials", 0}};
  spec.update(old);
  const std::string hash = old.value("written", "");
  return {{"spec", spec},
          {"identity",
           {{"id", old.at("id")},
            {"name", old.at("name")},
            {"spec_hash", hash.empty() ? old.at("id") : Sorted(hash)},
            {"settings", old["settings"]},
            {"conditions", nullptr},
            {"program_files", Sorted::array()},
            {"what_changed", ""}}},
          {"estimate",
           {{"plan", old.at("plan")},
            {"time_s", old.at("estimate_s")},
            {"node_bytes", old.at("node_bytes")},
            {"gpu_bytes", old.at("gpu_bytes")}}},
          {"provenance", nullptr}};
}

void upgrade_first_version(Sorted& study) {
  study.emplace("former_points", Sorted::array());
  study.emplace("text", "");
  study.emplace("labels", Sorted::object());
  for (const char* list : {"points", "former_points"}) {
    for (Sorted& point : study.at(list)) point = split_point(point);
  }
  if (const std::string text = study["text"]; !text.empty()) {
    Json file = Json::parse(text);
    upgrade_study_file(file);
    study["text"] = file.dump();
  }
}

}  // namespace

void upgrade_study_file(Json& study) {
  const bool has_strict = study.contains("/parameters/strict"_json_pointer);
  replace_strict(study, false);
  for (Json& experiment : study["experiments"]) {
    replace_strict(experiment, has_strict);
    if (!experiment.contains("in_step")) continue;
    for (Json& group : experiment["in_step"]) {
      std::replace(group.begin(), group.end(), Json("strict"), Json("shortcuts"));
    }
  }
}

void upgrade_manifest(Sorted& manifest) {
  Sorted& study = manifest.at("study");
  if (manifest.at("version") == 1) upgrade_first_version(study);
  // Version 2 has gained these keys.
  for (const char* list : {"points", "former_points"}) {
    for (Sorted& point : study.at(list)) {
      point.at("spec").emplace("variables", Sorted::object());
      point.emplace("optional", false);
    }
  }
  // Slurm was the only scheduler, and gave its name to the site's batch options.
  if (Sorted& site = study.at("site"); site.contains("slurm")) site.emplace("batch", site["slurm"]);
  manifest["version"] = folder_version;
}

}  // namespace assay
