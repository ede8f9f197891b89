#include <hdf5.h>

#include <array>
#include <memory>
#include <mutex>

#include "data_formats.hpp"

// ONE's layout: the dataset /value/<sample>/<input>.
namespace qgraph::cli {
namespace {

// Most builds of the library take one thread at a time, and all print errors unless each thread says otherwise.
std::unique_lock<std::recursive_mutex> enter_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock{mutex};
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

class Handle {
 public:
  Handle(hid_t id, std::string_view failure) : id_{id} { require(id >= 0, failure); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    const auto lock = enter_library();
    H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

constexpr std::string_view damaged = "it is damaged, or needs a filter that this HDF5 library lacks";

std::size_t members_of(const Handle& group) {
  H5G_info_t info{};
  require(H5Gget_info(group, &info) >= 0, damaged);
  return static_cast<std::size_t>(info.nlinks);
}

// What to read a stored type as. The library converts byte order and width.
std::pair<ElementType, hid_t> memory_type(const Handle& stored) {
  using enum ElementType;
  const H5T_class_t kind = H5Tget_class(stored);
  const std::size_t size = H5Tget_size(stored);
  if (kind == H5T_FLOAT)
    return size <= 4 ? std::pair{float32, H5T_NATIVE_FLOAT} : std::pair{float64, H5T_NATIVE_DOUBLE};
  if (kind == H5T_ENUM && H5Tget_nmembers(stored) == 2) return {boolean, H5T_NATIVE_UINT8};
  require(kind == H5T_INTEGER, "it holds neither numbers nor booleans");
  const bool is_signed = H5Tget_sign(stored) != H5T_SGN_NONE;
  if (size == 1) return is_signed ? std::pair{int8, H5T_NATIVE_INT8} : std::pair{uint8, H5T_NATIVE_UINT8};
  if (size == 2) return is_signed ? std::pair{int16, H5T_NATIVE_INT16} : std::pair{uint16, H5T_NATIVE_UINT16};
  if (size == 4 && is_signed) return {int32, H5T_NATIVE_INT32};
  return is_signed ? std::pair{int64, H5T_NATIVE_INT64} : std::pair{uint64, H5T_NATIVE_UINT64};
}

Array read_dataset(const Handle& dataset) {
  const auto [type, native] = memory_type({H5Dget_type(dataset), damaged});
  const Handle space{H5Dget_space(dataset), damaged};
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  require(rank >= 0, damaged);
  require(H5Sget_simple_extent_type(space) != H5S_NULL, "it is empty");
  Shape shape;
  for (int axis = 0; axis < rank; ++axis)
    shape.push_back(static_cast<std::int64_t>(sizes[static_cast<std::size_t>(axis)]));
  shape.check();
  std::vector<std::byte> bytes(bytes_of(type, shape.elements()));
  require(bytes.empty() || H5Dread(dataset, native, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()) >= 0, damaged);
  return {type, shape, Bytes::own(std::move(bytes))};
}

class Hdf5Samples {
 public:
  Hdf5Samples(const std::filesystem::path& path, std::vector<Tensor> inputs)
      : name_{quote(path.native())}, inputs_{std::move(inputs)} {
    const Handle access{H5Pcreate(H5P_FILE_ACCESS), damaged};
    keep_cache_small(access);
    const Handle file{H5Fopen(path.c_str(), H5F_ACC_RDONLY, access),
                      "it is no HDF5 file, or is cut short, or is still open for writing"};
    // The file stays open for as long as this group does.
    samples_ = std::make_unique<Handle>(H5Gopen2(file, "value", H5P_DEFAULT),
                                        "it has no group /value; samples must be the datasets /value/<sample>/<input>");
    size_ = members_of(*samples_);
    is_raw_ = H5Aexists(*samples_, "rawData") > 0;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  std::vector<Array> operator[](std::size_t index) const {
    const auto lock = enter_library();
    std::string where = text(name_, ", /value/", index);
    return with_context([&] { return where; },
                        [&] {
                          const Handle group{H5Gopen2(*samples_, text(index).c_str(), H5P_DEFAULT),
                                             "there is no such group; samples must count from 0"};
                          require(members_of(group) == inputs_.size(), "it has ", members_of(group),
                                  " members, and needs ", inputs_.size(), ", one for each input");
                          std::vector<Array> sample;
                          for (std::size_t input = 0; input < inputs_.size(); ++input) {
                            where = text(name_, ", /value/", index, "/", input);
                            sample.push_back(read_input(group, input));
                          }
                          return sample;
                        });
  }

 private:
  // By default it would grow with the number of samples, none of which is read twice in a row.
  static void keep_cache_small(const Handle& access) {
    H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = 128 << 10;
    H5Pset_mdc_config(access, &cache);
  }

  [[nodiscard]] Array read_input(const Handle& group, std::size_t input) const {
    const Array array = read_dataset(
        {H5Dopen2(group, text(input).c_str(), H5P_DEFAULT), "there is no such dataset; inputs must count from 0"});
    return is_raw_ ? split_raw(array.bytes, {&inputs_[input], 1})[0] : array;
  }

  std::string name_;
  std::vector<Tensor> inputs_;
  std::unique_ptr<Handle> samples_;
  std::size_t size_ = 0;
  bool is_raw_ = false;
};

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  const auto lock = enter_library();
  return H5Fis_hdf5(path.c_str()) > 0;
}

Samples read_hdf5(const std::filesystem::path& path, const DataUse& use) {
  const auto lock = enter_library();
  return with_context([&] { return "cannot read " + quote(path.native()); },
                      [&] {
                        return Hdf5Samples{path, use.inputs};
                      });
}

}  // namespace qgraph::cli
