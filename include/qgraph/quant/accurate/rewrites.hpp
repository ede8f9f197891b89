#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "qgraph/passes/fusion/decompositions.hpp"
#include "qgraph/quant/accurate/job.hpp"

namespace qgraph::detail::accurate {

// A pool must keep the scale of its input, of which the averages of whole images use only a small part. A Mean has a
// scale of its own.
struct GlobalPoolToMean {
  static constexpr std::string_view name = "global_pool_to_mean";

  void operator()(const AveragePool2D& pool, Rewriter& rewriter) const {
    const TensorId input = rewriter.node().inputs[0];
    const Shape shape = rewrite::dims_of(rewriter, input);
    const Shape result = rewrite::dims_of(rewriter, rewriter.node().outputs[0]);
    if (shape.rank() != 4 || shape[1] != pool.filter_height || shape[2] != pool.filter_width || result.rank() != 4 ||
        result[1] != 1 || result[2] != 1 || pool.activation != Activation::none) {
      return;
    }
    Mean mean;
    mean.keep_dims = true;
    rewriter.replace(mean, {input, rewriter.add_constant("axes", Array::of<std::int32_t>({2}, {1, 2}))});
  }
};

// Replaces nodes by ones that compute the same in float and lose less as integers, and says whether there were any.
// The Mul and Add of a batch normalization round two results and two constants to one scale each; a depthwise layer
// rounds once, and the other methods work on it.
inline bool rewrite_nodes(const Job& job, const SchemeInfo& scheme, Model& model) {
  const auto can_run = [&](const Operation& operation) {
    const OperatorInfo* info = job.operators.find(operation);
    return info != nullptr && info->support.on(job.target.rules.runtime).contains(scheme.activation) &&
           job.kernels.find(*info, ElementType::float32) != nullptr &&
           job.kernels.find(*info, scheme.activation) != nullptr;
  };
  std::vector<PassInfo> passes;
  if (bits_of(scheme.activation) == 8 && can_run(Operation::of(Mean{}))) passes.push_back(pass_info<GlobalPoolToMean>);
  if (bits_of(scheme.activation) == 8 && can_run(Operation::of(DepthwiseConv2D{})))
    passes.push_back(pass_info<ReplaceMulAddWithDepthwiseConv>);
  PassReport report;
  Model rewritten = model;
  run_passes(rewritten, passes,
             {.target = job.target.rules, .operators = job.operators, .kernels = &job.kernels, .report = &report});
  if (!report.empty()) model.graphs = std::move(rewritten.graphs);
  return !report.empty();
}

}  // namespace qgraph::detail::accurate
