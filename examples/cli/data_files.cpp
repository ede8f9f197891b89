#include <algorithm>
#include <cctype>
#include <iomanip>
#include <set>
#include <sstream>

#include "choices.hpp"
#include "console.hpp"
#include "data_formats.hpp"
#include "qgraph/io/file.hpp"
#include "qgraph/io/npy.hpp"

// Samples in files of their own, found in a folder or named in a list.
namespace qgraph::cli {
namespace {

namespace fs = std::filesystem;

bool is_npy(const fs::path& path) { return extension_of(path) == ".npy"; }

std::vector<Array> read_file(const fs::path& path, std::span<const Tensor> inputs, bool bgr) {
  if (is_npy(path)) return {read_npy(path)};
  const Bytes content = map_file(path);
  return about_file(path, [&]() -> std::vector<Array> {
    if (!is_image(path)) return split_raw(content, inputs);
    require(inputs.size() == 1, "it is one image, and the model takes ", inputs.size(), " inputs");
    return {decode_image(content, inputs[0], bgr)};
  });
}

// For each sample, one file for all inputs or one for each. Strings take less room than paths.
struct SampleFiles {
  DataUse use;
  std::vector<std::vector<std::string>> samples{};

  [[nodiscard]] std::size_t size() const { return samples.size(); }

  std::vector<Array> operator[](std::size_t index) const {
    const std::vector<std::string>& files = samples[index];
    if (files.size() == 1) return read_file(files[0], use.inputs, use.bgr);
    std::vector<Array> sample;
    for (std::size_t at = 0; at < files.size(); ++at) {
      sample.push_back(read_file(files[at], {&use.inputs[at], 1}, use.bgr).at(0));
    }
    return sample;
  }
};

std::vector<std::string> visible_files(const fs::path& folder) {
  std::vector<std::string> files;
  try {
    std::set<fs::path> entered{fs::canonical(folder)};  // Links may lead in a circle.
    fs::recursive_directory_iterator entry{folder, fs::directory_options::follow_directory_symlink};
    for (; entry != fs::recursive_directory_iterator{}; ++entry) {
      const bool is_hidden = entry->path().filename().native().starts_with('.');
      if (entry->is_directory()) {
        if (is_hidden || !entered.insert(fs::canonical(*entry)).second) entry.disable_recursion_pending();
      } else if (!is_hidden && (entry->is_regular_file() || entry->is_symlink())) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    fail("cannot read ", quote(folder.native()), ": ", error.code().message());
  }
  std::sort(files.begin(), files.end());
  return files;
}

// ONE takes a relative name from the working folder, and most people mean the list's. Empty if it is in neither.
std::string find_listed(const std::string& name, const fs::path& list) {
  const fs::path beside = list.parent_path() / name;
  std::error_code absent;
  if (!fs::is_regular_file(beside, absent)) return fs::is_regular_file(name, absent) ? name : "";
  require(!fs::is_regular_file(name, absent) || fs::equivalent(name, beside, absent), quote(name),
          " is both in the working folder and beside the list; give the whole path");
  return beside;
}

std::vector<std::string> files_of_line(const std::string& line, const fs::path& list, std::size_t inputs) {
  if (std::string whole = find_listed(line, list); !whole.empty()) return {std::move(whole)};
  std::vector<std::string> names;
  std::istringstream words{line};
  for (std::string name; words >> std::quoted(name, '"', '\0');) names.push_back(name);
  require(names.size() == 1 || names.size() == inputs, "there is no file ", quote(line),
          ", and a line must name one file, or one for each of the model's inputs");
  for (std::string& name : names) {
    std::string found = find_listed(name, list);
    require(!found.empty(), "there is no file ", quote(name), ", beside the list or in the working folder");
    name = std::move(found);
  }
  return names;
}

}  // namespace

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::vector<Array> split_raw(const Bytes& bytes, std::span<const Tensor> inputs) {
  std::size_t needed = 0;
  std::string described;
  for (const Tensor& input : inputs) {
    require(types::plain.contains(input.type), "raw bytes cannot fill input ", quote(input.name), " of ", input.type);
    needed += bytes_of(input.type, input.shape.elements());
    described += text(described.empty() ? "" : ", ", quote(input.name), " is ", input.type, " ", input.shape);
  }
  require(bytes.size() == needed, "it has ", bytes.size(), " bytes, and raw data needs ", needed, " (", described, ")");
  std::vector<Array> arrays;
  for (std::size_t offset = 0; const Tensor& input : inputs) {
    const Bytes part = bytes.slice(offset, bytes_of(input.type, input.shape.elements()));
    arrays.push_back({input.type, input.shape, part.aligned(bytes_of(input.type))});
    offset += part.size();
  }
  return arrays;
}

Samples read_folder(const fs::path& folder, const DataUse& use) {
  std::vector<std::string> files = visible_files(folder);
  // Labels and notes often lie beside the samples.
  for (const auto is_sample : {is_image, is_npy}) {
    const auto others = std::stable_partition(files.begin(), files.end(), is_sample);
    if (others == files.begin()) continue;
    if (others != files.end()) {
      warn({text("left out ", files.end() - others, " of the files in ", quote(folder.native()), ", such as ",
                 quote(*others), ", since they are not ", is_sample == is_image ? "JPEG, PNG or BMP" : ".npy")});
    }
    files.erase(others, files.end());
    break;
  }
  SampleFiles source{use};
  for (std::string& file : files) source.samples.push_back({std::move(file)});
  return source;
}

Samples read_list(const fs::path& list, const DataUse& use) {
  const Bytes content = map_file(list);
  std::string_view rest{reinterpret_cast<const char*>(content.data()), content.size()};
  require(rest.find('\0') == std::string_view::npos, quote(list.native()),
          " is no list of files in UTF-8: it is binary, or saved as UTF-16");
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  SampleFiles source{use};
  for (std::size_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (line.empty() || (line[0] == '#' && find_listed(std::string{line}, list).empty())) continue;
    source.samples.push_back(with_context([&] { return text(quote(list.native()), ", line ", number); },
                                          [&] { return files_of_line(std::string{line}, list, use.inputs.size()); }));
  }
  return source;
}

Samples read_one_file(const fs::path& file, const DataUse& use) { return SampleFiles{use, {{file.native()}}}; }

}  // namespace qgraph::cli
