#!/usr/bin/env bash
# usage: manners.sh TENSORFLOW_INCLUDE [FLATBUFFERS_INCLUDE]
# From headers alone and without warnings, the main job builds in sources with different -march flags, with another
# FlatBuffers than the system's, and beside TensorFlow Lite's headers.
source tests/project/common.sh
tensorflow=$1
other_flatbuffers=(${2:+-I"$2"})
flags=("${strict[@]}" -Iinclude)

# As neighbours in one source: every header that TensorFlow installs for Lite's kernels and converter, before qgraph's
# and after them.
beside_tensorflow_lite() {
  (cd "$tensorflow" && find tensorflow/lite -name '*.h' -printf '#include <%p>\n' | sort) >"$work/lite.hpp"
  [[ -s $work/lite.hpp ]] || fail "$tensorflow has no headers of TensorFlow Lite"
  local compile=("$recent_clang" "${flags[@]}" -isystem "$tensorflow" -isystem "$work" -fsyntax-only -x c++ -)
  printf '#include <%s>\n' lite.hpp qgraph/qgraph.hpp | "${compile[@]}"
  printf '#include <%s>\n' qgraph/qgraph.hpp lite.hpp | "${compile[@]}"
}

with_clang() {
  "$recent_clang" "${flags[@]}" "${other_flatbuffers[@]}" -march=native examples/deploy.cpp -o "$work/deploy"
  "$work/deploy" "${digits[@]}" "$work/digits.circle"
}

start g++ "${flags[@]}" -O2 -c tests/project/mixed/unit.cpp -o "$work/plain.o"
start g++ "${flags[@]}" -O2 -march=native -DTUNED -c tests/project/mixed/unit.cpp -o "$work/tuned.o"
finish
start with_clang
start beside_tensorflow_lite
if [[ $(uname -m) == x86_64 ]]; then
  start g++ "${flags[@]}" -DQGRAPH_KERNELS=avx2 examples/kernel_subset.cpp -o "$work/avx2_only"
fi
g++ "${flags[@]}" -c tests/project/mixed/main.cpp -o "$work/main.o"
finish

# Of each inline function the linker keeps the first copy, so these two run different machine code.
cd "$work"
g++ main.o plain.o tuned.o -o plain_first
g++ main.o tuned.o plain.o -o tuned_first
for maker in plain tuned; do
  "./${maker}_first" "$maker" "$maker.tflite" "${digits[1]}" "${digits[0]}" >expected
  [[ $(sort -u expected | wc -l) -gt 5 ]] || fail "the model that the $maker code made gives too few different results"
  for program in plain_first tuned_first; do
    for unit in plain tuned; do "./$program" "$unit" "$maker.tflite" "${digits[1]}" | cmp - expected; done
  done
done

# With the plain object first, its code needs nothing of the tuned one's instructions.
if [[ $(uname -m) == x86_64 ]]; then
  for processor in Nehalem Haswell; do
    old=(qemu-x86_64 -cpu "$processor,check=off" ./plain_first plain)
    "${old[@]}" tuned.tflite "${digits[1]}" | cmp - expected
  done
  "${old[@]}" old.tflite "${digits[1]}" "${digits[0]}" >/dev/null

  # A program for one instruction set runs there, and says so elsewhere.
  qemu-x86_64 -cpu Haswell,check=off ./avx2_only
  (ulimit -c 0 && qemu-x86_64 -cpu Nehalem,check=off ./avx2_only) 2>refusal && fail "AVX2 code ran without AVX2"
  grep -q 'this processor cannot run' refusal || fail "without AVX2: $(<refusal)"
fi
