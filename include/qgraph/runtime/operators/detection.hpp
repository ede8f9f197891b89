#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "qgraph/kernels/reference/detection.hpp"
#include "qgraph/kernels/simd/reduction.hpp"
#include "qgraph/ops/detection.hpp"
#include "qgraph/runtime/kernel.hpp"
#include "qgraph/runtime/operators/real_operands.hpp"

namespace qgraph {
namespace detail {

// A float or uint8 input.
inline RealInput detector_input(const Preparation& node, int position) {
  const Value& input = node.input(position).expect(types::f32 | types::u8);
  if (input.type == ElementType::uint8) static_cast<void>(input.affine());
  return {node, position};
}

class DetectionStep {
 public:
  DetectionStep(const DetectionPostProcess& op, const Preparation& node)
      : op_{op},
        codes_{detector_input(node, 0)},
        scores_{detector_input(node, 1)},
        anchors_{detector_input(node, 2)},
        outputs_{node.out<float>(0), node.out<float>(1), node.out<float>(2), node.out<float>(3)},
        box_count_{node.input(0).shape[1]},
        code_stride_{node.input(0).shape[2]},
        score_stride_{node.input(1).shape[2]},
        rows_{node.output(1).shape[1]},
        boxes_{node.allocate<reference::Box>(box_count_)},
        candidates_{node.allocate<reference::Candidate>(std::int64_t{box_count_} + rows_)},
        labels_{node.allocate<int>(op.num_classes)} {
    if (node.kernels() == Kernels::reference || op.use_regular_nms || node.is_constant(1)) return;
    largest_ = simd::FlippedFold::of(node.kernels(), ElementType::float32, simd::Sought::largest).fold.rows;
    best_scores_ = node.allocate<float>(box_count_);
  }

  void operator()() const {
    auto* boxes = boxes_.data<reference::Box>();
    const float* codes = codes_.read().data();
    const float* anchors = anchors_.read().data();
    for (std::int64_t box = 0; box < box_count_; ++box) {
      boxes[box] = reference::decode_box(codes + box * code_stride_, anchors + box * 4, op_.scales);
    }
    auto* results = candidates_.data<reference::Candidate>();
    std::fill_n(results, rows_, reference::Candidate{.box = no_box});
    const int count = box_count_ > 0 ? pick(results) : 0;
    for (std::int64_t row = 0; row < rows_; ++row) {
      const reference::Box box = results[row].box != no_box ? boxes[results[row].box] : reference::Box{};
      std::ranges::copy(std::array{box.top, box.left, box.bottom, box.right}, outputs_[0].data() + row * 4);
      outputs_[1].data()[row] = static_cast<float>(results[row].label);
      outputs_[2].data()[row] = results[row].score;
    }
    *outputs_[3].data() = static_cast<float>(count);
  }

 private:
  static constexpr int no_box = -1;

  int pick(reference::Candidate* results) const {
    const reference::DetectionPicker picker{.boxes = boxes_.data<reference::Box>(),
                                            .scores = scores_.read().data() + (score_stride_ - op_.num_classes),
                                            .box_count = box_count_,
                                            .classes = op_.num_classes,
                                            .score_stride = score_stride_,
                                            .score_threshold = op_.nms_score_threshold,
                                            .overlap_threshold = op_.nms_iou_threshold,
                                            .candidates = results + rows_,
                                            .labels = labels_.data<int>(),
                                            .best_scores = best_scores_.data<float>()};
    if (largest_ != nullptr) {
      largest_({reinterpret_cast<const std::byte*>(picker.scores), box_count_, op_.num_classes, score_stride_,
                best_scores_.data()});
    }
    return op_.use_regular_nms ? picker.pick_by_each_class(op_.max_detections, op_.detections_per_class, results)
                               : picker.pick_by_best_class(op_.max_detections, op_.max_classes_per_detection, results);
  }

  DetectionPostProcess op_;
  RealInput codes_;
  RealInput scores_;
  RealInput anchors_;
  std::array<Operand<float>, 4> outputs_;
  int box_count_;
  int code_stride_;
  int score_stride_;
  int rows_;
  Buffer boxes_;
  Buffer candidates_;  // The results, then the picker's scratch.
  Buffer labels_;
  Buffer best_scores_;
  void (*largest_)(const simd::FoldJob&) = nullptr;
};

}  // namespace detail

/// @cond
template <>
struct Kernel<DetectionPostProcess> {
  static Step prepare(const DetectionPostProcess& op, Preparation& node) { return detail::DetectionStep{op, node}; }
};

template <std::derived_from<NonMaxSuppressionV4> Op>
struct Kernel<Op> {
  static Step prepare(const Op& /*op*/, Preparation& node) {
    return [corners = node.in<float>(0), scores = node.in<float>(1), overlap = node.in<float>(3),
            least = node.in<float>(4), sigma = node.in<float>(5), selected = node.out<std::int32_t>(0),
            selected_scores = Op::outputs == 3 ? node.out<float>(1) : Operand<float>{},
            count = node.out<std::int32_t>(Op::outputs - 1),
            heap = node.allocate<reference::Candidate>(node.input(1).shape[0])] {
      const reference::Suppression rule{selected.shape()[0], *overlap.data(), *least.data(), sigma ? *sigma.data() : 0};
      require(rule.sigma >= 0, "a sigma of ", rule.sigma, " is not valid");
      std::ranges::fill(selected.view(), 0);
      std::ranges::fill(selected_scores.view(), 0.0F);
      *count.data() = reference::suppress_non_maxima(rule, corners.data(), scores.data(), scores.shape()[0],
                                                     heap.template data<reference::Candidate>(), selected.data(),
                                                     selected_scores.data());
    };
  }
};
/// @endcond

}  // namespace qgraph
