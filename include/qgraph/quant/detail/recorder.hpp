#pragma once

#include <cstddef>
#include <span>

namespace qgraph::detail {

// Where one thread's values also go. Tensors go by their number in MeasuredTensors.
class Recorder {
 public:
  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder() = default;

  virtual void observe(std::size_t tensor, std::span<const float> values) = 0;
  virtual void end_sample(bool finite) = 0;
};

}  // namespace qgraph::detail
