#pragma once

#include "commands.hpp"
#include "qgraph/quant/recipe.hpp"

namespace qgraph::cli {

// The rest of `quantize --min-sqnr`, once the model, its samples and the options are read.
int quantize_to_goal(const QuantizeArguments& arguments, Model model, const Samples& samples, const TargetInfo& target,
                     const SchemeInfo& scheme, const RecipeOptions& options);

}  // namespace qgraph::cli
