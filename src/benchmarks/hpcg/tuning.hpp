#pragma once

#include "harness/tuning_rules.hpp"

namespace assay::hpcg {

const TuningRules& tuning_rules();

}  // namespace assay::hpcg
