# What the scripts in this folder share. Each runs from the project's root, and works in a folder outside it.
# shellcheck shell=bash disable=SC2034
set -euo pipefail

root=$PWD
work=$(mktemp -d)
jobs_started=()
trap 'wait; rm -rf "$work"' EXIT

recent_clang=${QGRAPH_CLANG:-clang++-19}
strict=(-std=c++20 -Wall -Wextra -Wconversion -Werror)
digits=("$root/examples/digits/digits.tflite" "$root/examples/digits/calibration.npy")
mapfile -t headers < <(cd include && find qgraph -name '*.hpp' | sort)

fail() {
  echo "$*" >&2
  exit 1
}

# start COMMAND...: runs it beside the rest of the script, until `finish`.
start() {
  "$@" &
  jobs_started+=($!)
}

finish() {
  local job
  for job in "${jobs_started[@]}"; do wait "$job"; done
  jobs_started=()
}
