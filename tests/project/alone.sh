#!/usr/bin/env bash
# usage: alone.sh [qgraph/HEADER...]
# Each header compiles alone and without warnings.
source tests/project/common.sh
(($#)) || set -- "${headers[@]}"

# Reading the standard library would take most of the time, so its common headers are precompiled.
printf '#include <%s>\n' algorithm array cmath functional map memory optional span string vector >"$work/standard.hpp"
start g++ "${strict[@]}" -x c++-header "$work/standard.hpp"
start "$recent_clang" "${strict[@]}" -fpch-instantiate-templates -x c++-header "$work/standard.hpp" -o "$work/clang.pch"
finish

for header in "$@"; do echo "#include <$header>" >"$work/${header//\//.}.cpp"; done

# alone COMPILER [FLAG...]
alone() { printf '%s\0' "$work"/*.cpp | xargs -0 -n 1 -P "$(nproc)" "$@" "${strict[@]}" -Iinclude -fsyntax-only; }

# Each *_impl.hpp has its own turn, so its header need not bring it along.
alone "$recent_clang" -include-pch "$work/clang.pch" -DQGRAPH_COMPILED
alone g++ -include "$work/standard.hpp" -Winvalid-pch -DQGRAPH_COMPILED
