#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/ir/tensor.hpp"

// The readers behind load_samples().
namespace qgraph::cli {

// What one --data is read for.
struct DataUse {
  std::vector<Tensor> inputs;
  bool bgr = false;
};

// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

// Bytes with no header, as the values of `inputs`, one after another.
std::vector<Array> split_raw(const Bytes& bytes, std::span<const Tensor> inputs);

Samples read_folder(const std::filesystem::path& folder, const DataUse& use);
Samples read_list(const std::filesystem::path& list, const DataUse& use);
Samples read_one_file(const std::filesystem::path& file, const DataUse& use);

bool is_hdf5(const std::filesystem::path& path);
Samples read_hdf5(const std::filesystem::path& path, const DataUse& use);

bool is_image(const std::filesystem::path& path);

// An image's pixels as uint8, in the size, channels and order of axes that `input` takes.
Array decode_image(const Bytes& content, const Tensor& input, bool bgr);

}  // namespace qgraph::cli
