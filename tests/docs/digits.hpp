#pragma once

#include <filesystem>

#include "support/scratch.hpp"

namespace qgraph::test {

/// A scratch folder with the files that the manual works on.
struct DigitsFolder : Scratch {
  DigitsFolder() {
    for (const char* name : {"digits.tflite", "calibration.npy", "test_images.npy", "test_labels.npy", "image.npy"})
      std::filesystem::copy(std::filesystem::path{QGRAPH_ROOT} / "examples/digits" / name, *this / name);
  }
};

}  // namespace qgraph::test
