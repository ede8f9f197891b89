#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>

#include <limits>
#include <memory>
#include <new>

#include "data_formats.hpp"

namespace qgraph::cli {
namespace {

// What an input wants of an image. A side is -1 where any length will do.
struct Layout {
  int height;
  int width;
  int channels;
  bool channels_first = false;
};

Layout layout_of(const Tensor& input) {
  const Shape& shape = input.signature.value_or(input.shape);
  const int rank = shape.rank();
  const auto counts_channels = [](int size) { return size == 1 || size == 3 || size == 4; };
  const auto is_batch = [](int size) { return size == 1 || size == -1; };
  if (rank == 3 || (rank == 4 && is_batch(shape[0]))) {
    if (counts_channels(shape[-1])) return {shape[-3], shape[-2], shape[-1]};
    if (counts_channels(shape[-3])) return {shape[-2], shape[-1], shape[-3], true};
    if (rank == 3 && is_batch(shape[0])) return {shape[1], shape[2], 1, true};
  }
  fail("it is an image, and input ", quote(input.name), " takes ", shape,
       ", which is not one image of 1, 3 or 4 channels");
}

}  // namespace

bool is_image(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".jpg" || extension == ".jpeg" || extension == ".png" || extension == ".bmp";
}

Array decode_image(const Bytes& content, const Tensor& input, bool bgr) {
  const Layout layout = layout_of(input);
  require(content.size() <= std::numeric_limits<int>::max(), "it is larger than 2 GB");
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> decoded{
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(content.data()), static_cast<int>(content.size()), &width,
                            &height, nullptr, layout.channels),
      stbi_image_free};
  if (!decoded) fail("it is no JPEG, PNG or BMP image that can be decoded (", stbi_failure_reason(), ")");

  const int rows = layout.height < 0 ? height : layout.height;
  const int columns = layout.width < 0 ? width : layout.width;
  const Shape shape =
      layout.channels_first ? Shape{layout.channels, rows, columns} : Shape{rows, columns, layout.channels};
  shape.check();
  std::vector<std::uint8_t> resized;
  if (rows != height || columns != width) {
    resized.resize(static_cast<std::size_t>(shape.elements()));
    if (!resized.empty() &&
        stbir_resize_uint8_generic(decoded.get(), width, height, 0, resized.data(), columns, rows, 0, layout.channels,
                                   STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE,
                                   STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
      throw std::bad_alloc{};
    }
  }

  const std::uint8_t* const pixels = resized.empty() ? decoded.get() : resized.data();
  const auto channels = static_cast<std::size_t>(layout.channels);
  std::vector<std::uint8_t> values(static_cast<std::size_t>(shape.elements()));
  const std::size_t area = values.size() / channels;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const std::size_t source = bgr && channels >= 3 && channel < 3 ? 2 - channel : channel;
    for (std::size_t at = 0; at < area; ++at) {
      values[layout.channels_first ? channel * area + at : at * channels + channel] = pixels[at * channels + source];
    }
  }
  return Array::of(shape, std::move(values));
}

}  // namespace qgraph::cli
