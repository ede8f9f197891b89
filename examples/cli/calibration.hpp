#pragma once

#include "commands.hpp"
#include "qgraph/quant/calibrate.hpp"
#include "qgraph/quant/target_info.hpp"

namespace qgraph::cli {

// What the calibration options mean, with the statistics read and merged.
CalibrateOptions calibration_options(const CalibrationArguments& arguments);

// None if the choice is left to the recipe.
std::optional<RangeMethod> range_method(const MethodArguments& arguments, const SchemeInfo& scheme);

// The samples for the main graph, or for the signatures that the options name.
Samples calibration_samples(const CalibrationArguments& arguments, const Model& model);

}  // namespace qgraph::cli
