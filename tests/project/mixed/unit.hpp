#pragma once

#include <qgraph/core/array.hpp>
#include <string>
#include <vector>

/// The halves of the main job, as one build of unit.cpp has them.
struct Unit {
  void (*quantize)(const std::string& model, const std::string& samples, const std::string& quantized);
  std::vector<qgraph::Array> (*run)(const std::string& quantized, const std::string& samples);
};

extern const Unit plain;  ///< Built for any processor.
extern const Unit tuned;  ///< Built with -march=native.
