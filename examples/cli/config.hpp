#pragma once

#include <string>

#include "qgraph/quant/quantize_options.hpp"

// The JSON file of `quantize --config`.
namespace qgraph::cli {

// Adds a file's layers and tensors to `options`. It also takes ONE's files, whose default type must be `activations`.
void read_config(const std::string& path, ElementType activations, QuantizeOptions& options);

// The file that holds the layers and tensors of `options`.
std::string config_text(const QuantizeOptions& options);

}  // namespace qgraph::cli
