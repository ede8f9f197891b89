#!/usr/bin/env bash
# The manual's steps to install, word for word, in a copy of the tree and with a home folder of their own.
# shellcheck disable=SC2046
source tests/project/common.sh
mkdir "$work/checkout"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -C "$work/checkout" -x
cd "$work/checkout"
export HOME=$work TMPDIR=$work

# Nothing outside that folder changes, and the build leaves out optimization, which would take most of the time.
sudo() { "$1" --simulate "${@:2}" >/dev/null; }
export CMAKE_BUILD_TYPE=Unoptimized

sudo apt-get install g++ make cmake pkgconf libflatbuffers-dev libcli11-dev nlohmann-json3-dev libhdf5-dev libstb-dev
cmake -S . -B build -DQGRAPH_DEVELOP=OFF -DQGRAPH_BUILD_COMMAND=ON
cmake --build build --parallel "$(nproc)"
cmake --install build --prefix ~/.local
export PATH=~/.local/bin:$PATH PKG_CONFIG_PATH=~/.local/lib/pkgconfig
cp examples/quantize_and_run.cpp examples/digits/*.tflite examples/digits/*.npy "$(mktemp -d)" && cd "$_"

g++ -std=c++20 -O2 quantize_and_run.cpp $(pkg-config --cflags --libs qgraph-compiled) && ./a.out
qgraph verify small.tflite
cp "$root/tests/docs/app/CMakeLists.txt" .
cmake -B build -DCMAKE_PREFIX_PATH="$HOME/.local"
cmake --build build
build/app

cd "$work/checkout"
g++ -std=c++20 -O2 -Iinclude examples/kernel_call.cpp
./a.out
cpack --config build/CPackConfig.cmake -B build/packages
sudo apt-get install ./build/packages/qgraph_*.deb
