#!/usr/bin/env bash
# usage: packages.sh BUILD
# Runs the main job from each way to get qgraph. BUILD is a build folder in which the command has been built.
source tests/project/common.sh
build=$(realpath "$1")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
cp -r tests/project/consumer examples/deploy.cpp "$work"
cd "$work"

# consume FOLDER [CMAKE OPTION...]
consume() { cmake -S consumer -B "$@" -G Ninja -DPROGRAM="$work/deploy.cpp" >/dev/null; }

# main_job PROGRAM
main_job() {
  "$1" "${digits[@]}" "$1.circle"
  "$build/qgraph" verify "$1.circle"
}

# command_job COMMAND
command_job() {
  [[ $("$1" --version) == "qgraph $version" ]] || fail "$1 is not of version $version"
  "$1" quantize "${digits[0]}" small.tflite --data "${digits[1]}" --scheme s8 >/dev/null
  "$1" verify small.tflite
  "$1" bench small.tflite --seconds 0.01 >/dev/null
}

# The files as they are now, committed or not, in a repository of their own.
make_repository() {
  git init --quiet --initial-branch main repository
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -c | tar -C repository -x
  git -C repository add --all
  git -C repository -c user.name=test -c user.email=test@example.invalid commit --quiet -m Snapshot
}

from_git() {
  # What only the command, the tests and the benchmarks need must not even be looked for.
  consume fetched -DGIT_URL="file://$work/repository" --no-warn-unused-cli \
    -DCMAKE_DISABLE_FIND_PACKAGE_{doctest,benchmark,CLI11,nlohmann_json}=ON
  cmake --build fetched >/dev/null
  main_job fetched/with_headers
  [[ $(find fetched -name '*.cpp.o' | wc -l) == 1 ]] || fail "FetchContent built more than the user's program"
  [[ $(ctest --test-dir fetched --show-only) == *'Total Tests: 0'* ]] || fail "FetchContent added tests"
  cmake --install fetched --prefix fetched/prefix >/dev/null
  [[ ! -e fetched/prefix ]] || fail "FetchContent added install rules"
}

from_folder() {
  consume added -DFOLDER="$work/repository" -DQGRAPH_BUILD_COMMAND=ON --no-warn-unused-cli \
    -DCMAKE_DISABLE_FIND_PACKAGE_{doctest,benchmark}=ON
  ninja -C added -t commands >added/commands
  grep -q examples/cli/main.cpp added/commands || fail "QGRAPH_BUILD_COMMAND does not build the command"
  ! grep -E 'repository/(tests|bench|tools)/|-Werror' added/commands || fail "QGRAPH_BUILD_COMMAND does more than that"
  grep -q '^CMAKE_BUILD_TYPE:STRING=$' added/CMakeCache.txt || fail "add_subdirectory changed the build type"
}

from_installation() {
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv first 'moved here'
  local prefix="$work/moved here"
  ! grep -rIlF -e "$work" -e "$root/" -e "$build/" "$prefix" || fail "these installed files name a fixed folder"
  command_job "$prefix/bin/qgraph"

  consume found -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build found --parallel 1 --target all with_library shared_library >/dev/null
  main_job found/with_headers
  main_job found/with_library
}

headers_need_no_build() {
  cmake -S repository -B headers -G Ninja -DQGRAPH_DEVELOP=OFF -DQGRAPH_INSTALL_COMPILED=OFF >/dev/null
  cmake --install headers --prefix headers/prefix >/dev/null
  diff -r repository/include headers/prefix/include
}

from_tarball() {
  tar -xf packages/qgraph-"$version"-*.tar.gz
  local prefix=(qgraph-"$version"-*) flags
  "${prefix[0]}/bin/qgraph" --version
  PKG_CONFIG_PATH=$(dirname "$(find "$work/${prefix[0]}" -name qgraph.pc)")
  export PKG_CONFIG_PATH
  pkg-config --exact-version "$version" qgraph
  read -ra flags < <(pkg-config --cflags --libs qgraph-compiled)
  g++ -std=c++20 deploy.cpp "${flags[@]}" -o with_pkg_config
  main_job ./with_pkg_config
}

from_debian_package() {
  local package=(packages/qgraph_"$version"_*.deb) needs name
  needs=$(dpkg-deb --field "${package[0]}" Depends)
  for name in libflatbuffers-dev libstdc++6 libhdf5 libstb; do
    [[ $needs == *"$name"* ]] || fail "the Debian package depends on $needs, and not on $name"
  done
  apt-get install --simulate "./${package[0]}" >/dev/null
  dpkg-deb --extract "${package[0]}" debian
  command_job debian/usr/bin/qgraph
  cmp debian/usr/share/doc/qgraph/copyright "$root/LICENSE"
  consume from_debian -DCMAKE_PREFIX_PATH="$work/debian/usr"
}

make_repository
start from_git
start from_installation
finish
from_folder
headers_need_no_build
cpack --config "$build/CPackConfig.cmake" -B packages >/dev/null
from_tarball
from_debian_package
