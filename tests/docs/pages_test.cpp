// Holds the manual to the product. docs/development.md has the rules for code blocks.

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "docs/digits.hpp"

using namespace qgraph;
using namespace qgraph::test;

namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

std::string read(const fs::path& name) {
  const std::vector<char> content = map_file(QGRAPH_ROOT / name).to_vector<char>();
  return {content.begin(), content.end()};
}

Strings split(std::string_view whole, std::string_view separator) {
  Strings parts;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = whole.find(separator);
    parts.emplace_back(whole.substr(0, end));
    if (end != std::string_view::npos) whole.remove_prefix(end + separator.size());
  }
  return parts;
}

// Each text that follows `open`, up to the next of the characters in `ends`.
Strings texts_after(std::string_view whole, std::string_view open, const char* ends) {
  Strings texts = split(whole, open);
  texts.erase(texts.begin());
  for (std::string& rest : texts) rest = rest.substr(0, rest.find_first_of(ends));
  return texts;
}

bool holds(std::string_view whole, std::string_view part) { return whole.find(part) != std::string_view::npos; }

std::string without_spaces(std::string code) {
  std::erase_if(code, [](unsigned char character) { return std::isspace(character) != 0; });
  return code;
}

std::string letters_of(std::string output) {
  std::erase_if(output, [](unsigned char character) { return std::isalpha(character) == 0; });
  return output;
}

// The README, and then the pages in the order of its index.
Strings pages() {
  Strings names{"README.md"};
  for (const std::string& name : texts_after(split(read("README.md"), "## Manual").back(), "](", ")"))
    names.push_back(name);
  return names;
}

std::string whole_manual() {
  std::string all;
  for (const std::string& name : pages()) all += read(name);
  return all;
}

// The files that CTest or a stage of .ci/run builds and runs.
std::string tested_code() {
  std::string all;
  for (const char* name : {"tests/docs/snippets_test.cpp", "tests/docs/install.sh", "tests/docs/app/CMakeLists.txt",
                           "tests/project/consumer/CMakeLists.txt", ".ci/run"})
    all += read(name);
  for (const auto& entry : fs::directory_iterator{QGRAPH_ROOT / fs::path{"examples"}}) {
    if (entry.path().extension() == ".cpp") all += read(entry.path());
  }
  return without_spaces(all);
}

struct Block {
  std::string language;
  std::string code;
};

std::vector<Block> blocks_of(const std::string& page) {
  std::vector<Block> blocks;
  const Strings parts = split(page, "```");
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const std::string& part = parts[at];
    if (at % 2 == 1) {
      blocks.push_back({part.substr(0, part.find('\n')), part.substr(part.find('\n') + 1)});
    } else {
      CHECK_MESSAGE(!(holds(part, "\n\n    ") || holds(part, "~~~")), "a code block needs a fence of backticks");
    }
  }
  return blocks;
}

// Runs lines of shell with the command on the path, and returns what they print.
std::string run(const Scratch& folder, const std::string& lines) {
  folder.write("script.sh", lines);
  const Outcome outcome = command(
      folder, "", text("PATH='", fs::path{QGRAPH_COMMAND}.parent_path().native(), "':$PATH exec sh -e script.sh"));
  CHECK_MESSAGE(outcome.status == 0, lines, "\n", outcome.err);
  return outcome.out;
}

// Numbers depend on the processor, so only words count. A last line of dots stands for any more.
void check_console(const Scratch& folder, const std::string& code) {
  std::string commands;
  std::string shown;
  for (const std::string& line : split(code, "\n")) {
    (line.starts_with("$ ") ? commands : shown) += line.substr(line.starts_with("$ ") ? 2 : 0) + "\n";
  }
  const std::string printed = run(folder, commands);
  const std::size_t compared = code.ends_with("\n...\n") ? letters_of(shown).size() : std::string::npos;
  CHECK_MESSAGE(letters_of(printed).substr(0, compared) == letters_of(shown), printed);
}

// The pieces of a block that `tested` lacks.
std::string untested(const Block& block, const std::string& tested) {
  const bool is_shell = block.language == "sh";
  std::string missing;
  for (const std::string& piece : split(block.code, is_shell ? "\n" : "\n\n")) {
    if (!holds(tested, without_spaces(is_shell ? split(piece, " # ").front() : piece))) missing += piece + "\n";
  }
  return missing;
}

Strings subcommands(const Scratch& folder) {
  Strings names = texts_after(split(command(folder, "--help").out, "Subcommands:").back(), "\n  ", " \n");
  REQUIRE(names.size() >= 13);
  return names;
}

}  // namespace

TEST_CASE("every code block of the manual is run, or is part of a file that is") {
  const std::string tested = tested_code();
  const DigitsFolder folder;
  for (const std::string& page : pages()) {
    INFO(page);
    bool has_unused_config = false;
    for (const Block& block : blocks_of(read(page))) {
      if (has_unused_config) CHECK_HOLDS(block.code, "--config config.json");
      has_unused_config = block.language == "json";
      if (block.language == "json") {
        folder.write("config.json", block.code);
      } else if (block.language == "console") {
        REQUIRE(block.code.starts_with("$ qgraph "));
        check_console(folder, block.code);
      } else if (block.language == "sh" && block.code.starts_with("qgraph ")) {
        run(folder, block.code);
      } else {
        CHECK(untested(block, tested) == "");  // NOLINT(readability-container-size-empty): so that it is printed
      }
    }
    CHECK(!has_unused_config);
  }
}

TEST_CASE("a block that differs from the tested code is found") {
  const std::vector<Block> blocks = blocks_of("Text.\n\n```cpp\nf(1);\n\ng(3);\n```\n\n```sh\nf(1);  # Why.\nh\n```\n");
  REQUIRE(blocks.size() == 2);
  CHECK(untested(blocks[0], "f(1);g(2);") == "g(3);\n\n");
  CHECK(untested(blocks[1], "f(1);g(2);") == "h\n");
}

TEST_CASE("the index has every page, and every file that the manual names exists") {
  const Strings indexed = pages();
  for (const auto& entry : fs::directory_iterator{QGRAPH_ROOT / fs::path{"docs"}}) {
    const std::string name = "docs/" + entry.path().filename().native();
    if (name.ends_with(".md")) CHECK_MESSAGE(std::count(indexed.begin(), indexed.end(), name) == 1, name);
  }
  const std::string manual = whole_manual();
  const auto check_paths = [&](std::string_view open, const fs::path& folder) {
    for (const std::string& rest : texts_after(manual, open, "` "))
      CHECK_MESSAGE(fs::exists(QGRAPH_ROOT / folder / rest), open, rest);
  };
  for (const char* folder : {"bench", "examples", "include", "schema", "tests", "tools"})
    check_paths(text("`", folder, "/"), folder);
  check_paths("`python bench/", "bench");
  check_paths("`qgraph/", "include/qgraph");
  check_paths("`core/", "include/qgraph/core");
}

TEST_CASE("the help of every subcommand has an example that works") {
  const DigitsFolder folder;
  run(folder,
      "mv digits.tflite net.tflite; mv calibration.npy samples.npy; mv test_images.npy test.npy\n"
      "mv test_labels.npy labels.npy");
  for (const std::string& name : subcommands(folder)) {
    INFO(name);
    const Strings examples = texts_after(command(folder, name + " --help").out, "Example:\n  ", "\n");
    REQUIRE(examples.size() == 1);
    CHECK(examples[0].starts_with("qgraph " + name + " "));
    run(folder, examples[0]);
  }
}

TEST_CASE("the manual names every option and every pass") {
  const Scratch folder;
  const std::string manual = whole_manual();
  for (const std::string& name : subcommands(folder)) {
    for (const std::string& option : texts_after(command(folder, name + " --help").out, "\n  --", " ,\n"))
      CHECK_MESSAGE(holds(manual, "--" + option), name, " --", option);
  }
  const std::string listed = split(split(command(folder, "optimize --help").out, "when named:").back(), "\n\n").front();
  const std::string page = read("docs/passes.md");
  for (const std::string& pass : texts_after(listed, "\n  ", " \n")) {
    if (!pass.empty()) CHECK_MESSAGE(holds(page, "`" + pass + "`"), pass);  // Other names are indented further.
  }
}
