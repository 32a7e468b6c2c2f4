#pragma once

#include "harness/tuning_rules.hpp"

namespace assay::hpl {

const TuningRules& tuning_rules();

}  // namespace assay::hpl
