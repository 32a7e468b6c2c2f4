#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "record/schema.hpp"
#include "study/spec/catalog.hpp"
#include "study/spec/study.hpp"

namespace assay::study {

/// Reads a study file, checks it against its schema, and upgrades it. Throws InputError.
Json read_study_json(const std::filesystem::path& file);

/// Reads a study file and expands it into points, without duplicates. The points are not yet
/// planned. Throws InputError.
Study read_study(const std::filesystem::path& file, const Site& site, const Catalog& catalog);

/// The points of one experiment of Assay's own, which is written as in a study file and must fit
/// the schema. Throws InputError.
std::vector<Point> expand_experiment(const Json& experiment, const Site& site,
                                     const Catalog& catalog);

}  // namespace assay::study
