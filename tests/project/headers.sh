#!/usr/bin/env bash
# usage: headers.sh [HEADER...]
# Each header compiles alone and without warnings, and all together leave no macro behind.
source tests/project/common.sh
mapfile -t headers < <(cd include && find qgraph -name '*.hpp' | sort)
(($#)) || set -- "${headers[@]}"

# macros COMPILER [FLAG...]: the names of the macros that the source on standard input defines.
macros() { "$@" -std=c++20 -Iinclude -dM -E -x c++ - | sed -E 's/^#define (\w+).*/\1/' | sort; }

# leaks COMPILER [FLAG...]: those that come neither from the system's headers nor from FlatBuffers'.
leaks() {
  comm -13 <(grep -rh '^#include <' include | grep -v arm_neon | sort -ru | macros "$@") \
    <(printf '#include <%s>\n' "${headers[@]}" | macros "$@") | xargs
}

for compiler in g++ "$recent_clang"; do
  for mode in -UQGRAPH_COMPILED -DQGRAPH_COMPILED; do
    found=$(leaks "$compiler" "$mode")
    [[ $found == 'QGRAPH_VERSION_MAJOR QGRAPH_VERSION_MINOR QGRAPH_VERSION_PATCH' ]] ||
      fail "with $compiler $mode, the headers define $found"
  done
done

# Reading the standard library would take most of the time, so its common headers are precompiled.
printf '#include <%s>\n' algorithm array cmath functional map memory optional span string vector >"$work/standard.hpp"
start g++ "${strict[@]}" -x c++-header "$work/standard.hpp"
start "$recent_clang" "${strict[@]}" -fpch-instantiate-templates -x c++-header "$work/standard.hpp" -o "$work/clang.pch"
finish

for header in "$@"; do echo "#include <$header>" >"$work/${header//\//.}.cpp"; done

# alone COMPILER [FLAG...]
alone() { printf '%s\0' "$work"/*.cpp | xargs -0 -n 1 -P "$(nproc)" "$@" "${strict[@]}" -Iinclude -fsyntax-only; }

# One compiler for each mode. manners.sh builds the whole library with both.
alone "$recent_clang" -include-pch "$work/clang.pch"
alone g++ -include "$work/standard.hpp" -Winvalid-pch -DQGRAPH_COMPILED
