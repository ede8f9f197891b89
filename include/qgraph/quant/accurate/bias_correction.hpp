#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "qgraph/quant/accurate/layer_fit.hpp"

namespace qgraph::detail::accurate {

// Gives each output the mean that it has in the float model, as far as two parts of the samples agree on the shift.
inline void correct_bias(LayerFit& fit) {
  const auto shift_over = [&](std::size_t output, Span columns) {
    return sum(fit.residuals[output] + columns.first, columns.count) /
           (sum(fit.matters[output] + columns.first, columns.count) + 1 + 0.002F * static_cast<float>(columns.count));
  };
  double agreed = 0;
  double claimed = 0;
  for (std::size_t output = 0; output < fit.bias.size(); ++output) {
    const double shift = shift_over(output, fit.fitting);
    const double weight = fit.activity(output);
    agreed += weight * shift * shift_over(output, fit.checking);
    claimed += weight * shift * shift;
  }
  if (!(agreed > 0 && claimed > 0)) return;
  const auto trust = static_cast<float>(std::min(agreed / claimed, 1.0));
  for (std::size_t output = 0; output < fit.bias.size(); ++output) {
    const float shift = trust * shift_over(output, fit.all);
    fit.bias[output] += shift;
    add_rows(fit.residuals[output], -1, &shift, 0, fit.matters.part({output, 1}, fit.all));
  }
}

}  // namespace qgraph::detail::accurate
