#!/usr/bin/env bash
# The headers leave no macro behind, and can be included in any order.
source tests/project/common.sh

# macros COMPILER [FLAG...]: the names of the macros that the source on standard input defines.
macros() { "$@" -std=c++20 -Iinclude -dM -E -x c++ - | sed -E 's/^#define (\w+).*/\1/' | sort; }

# leaks COMPILER [FLAG...]: those that come neither from the system's headers nor from FlatBuffers', whose macros depend
# on its coming after <span>.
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

python3 tests/project/include_order.py
