#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>

#include "qgraph/kernels/reference/boxes.hpp"

namespace qgraph::reference {

/// The box that an SSD detector means: `code` moves and stretches `anchor`. All three are (y, x, height, width).
inline Box decode_box(const float* code, const float* anchor, const std::array<float, 4>& scales) {
  const auto centre = [&](std::size_t axis) {
    return static_cast<float>(double{code[axis]} / scales.at(axis) * anchor[axis + 2] + anchor[axis]);
  };
  const auto half = [&](std::size_t axis) {
    return static_cast<float>(0.5 * std::exp(double{code[axis + 2]} / scales.at(axis + 2)) * anchor[axis + 2]);
  };
  const float half_height = half(0);
  const float half_width = half(1);
  return {centre(0) - half_height, centre(1) - half_width, centre(0) + half_height, centre(1) + half_width};
}

/// Picks a detector's results from its decoded boxes and their scores for each class.
struct DetectionPicker {
  const Box* boxes = nullptr;
  const float* scores = nullptr;  ///< Of the first box's first class.
  int box_count = 0;
  int classes = 1;
  int score_stride = 1;  ///< From one box's scores to the next.
  float score_threshold = 0;
  float overlap_threshold = 1;
  Candidate* candidates = nullptr;     ///< Room for `box_count`.
  int* labels = nullptr;               ///< Room for `classes`.
  const float* best_scores = nullptr;  ///< Of each box, if they are known.

  /// Suppresses boxes by their best class. Each of at most `most` boxes gets `per_box` results, one for each of its
  /// best classes. @return How many boxes it picked.
  int pick_by_best_class(int most, int per_box, Candidate* results) const {
    const int count = suppress(most, [&](int box) {
      return Candidate{best_scores != nullptr ? best_scores[box] : best_score(box), box};
    });
    const int ranked = std::min(per_box, classes);
    for (int at = 0; at < count; ++at, results += per_box) {
      const float* row = scores_of(candidates[at].box);
      std::iota(labels, labels + classes, 0);
      std::partial_sort(labels, labels + ranked, labels + classes, [row](int a, int b) { return row[a] > row[b]; });
      for (int rank = 0; rank < ranked; ++rank) results[rank] = {row[labels[rank]], candidates[at].box, labels[rank]};
    }
    return count;
  }

  /// Suppresses boxes within each class, and keeps the best `most` of all. @return How many it picked.
  int pick_by_each_class(int most, int per_class, Candidate* results) const {
    int count = 0;
    for (int label = 0; label < classes; ++label) {
      const int found = suppress(per_class, [&](int box) { return Candidate{scores_of(box)[label], box, label}; });
      for (int at = 0; at < found; ++at) {
        const Candidate& next = candidates[at];
        Candidate* place =
            std::partition_point(results, results + count, [&](auto& old) { return old.score >= next.score; });
        if (place == results + most) break;
        count = std::min(count + 1, most);
        std::copy_backward(place, results + count - 1, results + count);
        *place = next;
      }
    }
    return count;
  }

 private:
  [[nodiscard]] const float* scores_of(std::int64_t box) const { return scores + box * score_stride; }

  [[nodiscard]] float best_score(int box) const {
    const float* row = scores_of(box);
    return *std::max_element(row, row + classes);
  }

  // Leaves the best boxes that overlap no better one at the front of `candidates`, and returns their number.
  template <class Rate>
  [[nodiscard]] int suppress(int most, const Rate& rate) const {
    Candidate* end = candidates;
    for (int box = 0; box < box_count; ++box) {
      if (const Candidate rated = rate(box); rated.score >= score_threshold) *end++ = rated;
    }
    return keep_best(most, end);
  }

  // The same for the candidates that lie before `end`.
  [[nodiscard, gnu::noinline]] int keep_best(int most, Candidate* end) const {
    // A heap, since few are ever looked at. It lies backwards, so that those taken from it gather at the front.
    const auto follows = [](const Candidate& a, const Candidate& b) { return precedes(b, a); };
    const std::reverse_iterator heap{end};
    std::make_heap(heap, std::reverse_iterator{candidates}, follows);
    int taken = 0;
    for (Candidate* next = candidates; next != end && taken < most; ++next) {
      std::pop_heap(heap, std::reverse_iterator{next}, follows);
      const auto hides = [&](const Candidate& kept) {
        return boxes[kept.box].overlap(boxes[next->box]) > overlap_threshold;
      };
      if (std::none_of(candidates, candidates + taken, hides)) candidates[taken++] = *next;
    }
    return taken;
  }

  static bool precedes(const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score > b.score : a.box < b.box;
  }
};

}  // namespace qgraph::reference
