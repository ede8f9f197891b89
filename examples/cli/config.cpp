#include "config.hpp"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>
#include <vector>

#include "choices.hpp"
#include "qgraph/io/file.hpp"

namespace qgraph::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int config_version = 1;

// A misspelt key would otherwise change nothing, and say nothing.
void require_keys(const Json& object, std::initializer_list<std::string_view> known) {
  require(object.is_object(), "it must be an object, not ", object.type_name());
  std::string list;
  for (const std::string_view key : known) list += text(list.empty() ? "" : ", ", key);
  for (const auto& item : object.items()) {
    require(std::find(known.begin(), known.end(), item.key()) != known.end(), "it has the key ", quote(item.key()),
            "; the keys are ", list);
  }
}

std::string string_at(const Json& object, const std::string& key) {
  const Json value = object.value(key, Json(""));
  require(value.is_string(), quote(key), " must be a string, not ", value.type_name());
  return value.get<std::string>();
}

// One string, or a list of them.
std::vector<std::string> strings_at(const Json& object, const std::string& key) {
  std::vector<std::string> strings;
  for (const Json& value : object.value(key, Json::array())) {
    require(value.is_string() && !object[key].is_object(), quote(key), " must hold strings");
    strings.push_back(value.get<std::string>());
  }
  return strings;
}

float number_at(const Json& object, const char* key) {
  require(object.contains(key) && object[key].is_number(), quote(key), " must be a number");
  return object[key].get<float>();
}

LayerOptions layer_from(const Json& entry) {
  require_keys(entry, {"name", "names", "operators", "scheme", "dtype", "granularity", "alternate"});
  require(!entry.contains("scheme") || !entry.contains("dtype"), "it has both a 'scheme' and a 'dtype'");
  LayerOptions layers{.names = strings_at(entry, "names"),
                      .operators = strings_at(entry, "operators"),
                      .scheme = string_at(entry, "scheme") + string_at(entry, "dtype"),
                      .granularity = granularity_named(string_at(entry, "granularity"))};
  require(!layers.scheme.empty() || layers.granularity, "it needs a 'scheme' or a 'granularity'");
  if (entry.contains("name")) layers.names.push_back(string_at(entry, "name"));
  const Json alternate = entry.value("alternate", Json::object());
  require(alternate.is_object(), "'alternate' must be an object, not ", alternate.type_name());
  for (const auto& item : alternate.items()) layers.alternate[item.key()] = strings_at(alternate, item.key());
  return layers;
}

TensorOptions tensor_from(const Json& entry) {
  require_keys(entry, {"name", "min", "max", "scale", "zero_point", "like"});
  require(entry.contains("name"), "it needs a 'name'");
  TensorOptions tensor{.name = string_at(entry, "name"), .like = string_at(entry, "like")};
  if (entry.contains("min") || entry.contains("max")) tensor.range = {number_at(entry, "min"), number_at(entry, "max")};
  if (entry.contains("scale") || entry.contains("zero_point")) {
    const float zero = entry.contains("zero_point") ? number_at(entry, "zero_point") : 0;
    require(static_cast<float>(round_to_int(zero)) == zero, "'zero_point' must be a whole number");
    tensor.parameters = {number_at(entry, "scale"), round_to_int(zero)};
  }
  return tensor;
}

template <class Options>
void read_list(const Json& config, const char* key, Options (*read)(const Json&), std::vector<Options>& all) {
  const Json list = config.value(key, Json::array());
  require(list.is_array(), quote(key), " must be a list, not ", list.type_name());
  for (std::size_t at = 0; at < list.size(); ++at) {
    all.push_back(with_context([&] { return text(key, "[", at, "]"); }, [&] { return read(list[at]); }));
  }
}

Json parsed(const Bytes& bytes) {
  const std::string_view content{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  require(content.find('\0') == std::string_view::npos, "it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    require(depth < 8, "it is nested more deeply than a config can be");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second) {
      fail("an object has the key ", quote(value.get<std::string>()), " twice");
    }
    return true;
  };
  try {
    constexpr bool with_comments = true;
    return Json::parse(content, check, true, with_comments);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("it is not JSON:", message.substr(message.find(']') + 1));
  }
}

}  // namespace

void read_config(const std::string& path, ElementType activations, QuantizeOptions& options) {
  const Bytes bytes = map_file(path);
  about_file(path, [&] {
    const Json config = parsed(bytes);
    require_keys(config,
                 {"version", "layers", "tensors", "default_quantization_dtype", "default_granularity", "model_path"});
    require(config.value("version", Json(config_version)) == config_version, "its version is not ", config_version,
            ", the only one that this qgraph reads");
    const std::string type = string_at(config, "default_quantization_dtype");
    require(type.empty() || type == to_string(activations), "its default type is ", quote(type),
            ", and that of the scheme is ", activations);
    if (!options.granularity) options.granularity = granularity_named(string_at(config, "default_granularity"));
    read_list(config, "layers", layer_from, options.layers);
    read_list(config, "tensors", tensor_from, options.tensors);
  });
}

std::string config_text(const QuantizeOptions& options) {
  Json config{{"version", config_version}, {"layers", Json::array()}};
  for (const LayerOptions& layers : options.layers) {
    Json& entry = config["layers"].emplace_back(Json::object());
    if (!layers.names.empty()) entry["names"] = layers.names;
    if (!layers.operators.empty()) entry["operators"] = layers.operators;
    if (!layers.scheme.empty()) entry["scheme"] = layers.scheme;
    if (layers.granularity) entry["granularity"] = layers.granularity == Granularity::layer ? "layer" : "channel";
    for (const auto& [key, names] : layers.alternate) entry["alternate"][key] = names;
  }
  for (const TensorOptions& tensor : options.tensors) {
    Json& entry = config["tensors"].emplace_back(Json{{"name", tensor.name}});
    if (tensor.range) entry.update({{"min", tensor.range->min}, {"max", tensor.range->max}});
    if (tensor.parameters)
      entry.update({{"scale", tensor.parameters->scale}, {"zero_point", tensor.parameters->zero_point}});
    if (!tensor.like.empty()) entry["like"] = tensor.like;
  }
  return config.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace qgraph::cli
