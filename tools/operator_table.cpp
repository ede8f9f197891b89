// Turns the operators' traits into docs/operators.md, or into a list for the differential tests.

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "qgraph/io/file.hpp"
#include "qgraph/ops/builtin_operators.hpp"

using namespace qgraph;

namespace {

constexpr std::string_view introduction = R"(# Operators

<!-- Generated from the operators' traits by `cmake --build build --target operator_docs`. -->

qgraph runs each operator below in every type that has an entry. The letters say which targets have it too:
**L** is `litert`, **M** is `micro` and **O** is `one`. The type is that of the input that picks the kernel, usually
the first. An operator that is not listed is read and written unchanged, and cannot run. Nor can BCQFullyConnected and
BCQGather, whose bit layout is not public.

)";

std::vector<ElementType> members_of(TypeSet set) {
  std::vector<ElementType> members;
  for (int code = 0; is_known(static_cast<ElementType>(code)); ++code) {
    if (set.contains(static_cast<ElementType>(code))) members.push_back(static_cast<ElementType>(code));
  }
  return members;
}

// The initials of the targets for which `accepts<T>()` holds.
std::string initials(const auto& accepts) {
  std::string letters;
  Targets::for_each([&]<Target T>() {
    if (accepts.template operator()<T>()) letters += static_cast<char>(std::toupper(T::rules.name[0]));
  });
  return letters;
}

template <Target T, Scheme S>
constexpr bool has_scheme = runs_scheme<T, S>(Granularity::layer) || runs_scheme<T, S>(Granularity::channel);

// Whether the column of float32 or of some scheme stands for `type` on this target.
template <Target T>
bool has_column(ElementType type) {
  bool found = type == ElementType::float32;
  Schemes::for_each([&]<Scheme S>() { found |= has_scheme<T, S> && type == element_type_of<typename S::Activation>; });
  return found;
}

std::string row_of(const OperatorInfo& info) {
  const auto has = [&]<Target T>(ElementType type) { return info.support.on(T::rules.runtime).contains(type); };
  std::string row = text("| ", info.name, info.code == custom_code ? " (custom)" : "", " | ",
                         initials([&]<Target T>() { return has.operator()<T>(ElementType::float32); }));
  Schemes::for_each([&]<Scheme S>() {
    constexpr ElementType type = element_type_of<typename S::Activation>;
    row += " | " + initials([&]<Target T>() { return has_scheme<T, S> && has.operator()<T>(type); });
  });
  std::string others = info.key_operand == any_number ? "no input picks the kernel" : "";
  for (const ElementType type : members_of(info.key_operand == any_number ? types::none : info.support.anywhere())) {
    const std::string targets = initials([&]<Target T>() { return has.operator()<T>(type) && !has_column<T>(type); });
    if (!targets.empty()) others += text(others.empty() ? "" : ", ", type, " ", targets);
  }
  return text(row, " | ", others, " |\n");
}

std::string markdown() {
  std::string page = text(introduction, "| Operator | float32");
  std::string rule = "|---|---|---|";
  Schemes::for_each([&]<Scheme S>() {
    page += text(" | ", S::name);
    rule += "---|";
  });
  page += text(" | Other types |\n", rule, "\n");
  std::vector<std::string> rows;
  for (const OperatorInfo* info : builtin_operators().all()) rows.push_back(row_of(*info));
  std::sort(rows.begin(), rows.end());
  for (const std::string& row : rows) page += row;
  return page;
}

// A line for each operator: its code, name and key operand, and the types that LiteRT runs.
void list_litert_types() {
  for (const OperatorInfo* info : builtin_operators().all()) {
    std::string line = text(info->code, " ", info->name, " ", info->key_operand);
    for (const ElementType type : members_of(info->support.litert)) line += text(" ", type);
    std::puts(line.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "--litert" && argc == 2) {
    list_litert_types();
  } else if (mode == "--write" && argc == 3) {
    replace_file(argv[2], Bytes::copy(markdown()).span());
  } else {
    require(mode == "--check" && argc == 3, "usage: operator_table --write PAGE | --check PAGE | --litert");
    require(map_file(argv[2]) == Bytes::copy(markdown()), quote(argv[2]),
            " is out of date; run: cmake --build build --target operator_docs");
  }
  return 0;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
