# What demo.sh, test.sh and .ci/run share. Source it from the project's root.
# shellcheck shell=bash

# Installs those of the given Debian packages that are missing. Where it cannot, it says so and lets the build try.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One unreachable source fails the update, and the others may still have the packages.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
    echo "Could not install them. If the build fails, run as root: apt-get install ${missing[*]}" >&2
}

# configure FOLDER [CMAKE OPTION...]
configure() {
  install_packages g++ cmake ninja-build libflatbuffers-dev doctest-dev libbenchmark-dev libcli11-dev nlohmann-json3-dev \
    libhdf5-dev libstb-dev
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$@" >/dev/null
}

# build FOLDER [TARGET...]
build() {
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${2:+--target "${@:2}"}
}

# run_tests FOLDER [CTEST OPTION...]
run_tests() {
  ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}
