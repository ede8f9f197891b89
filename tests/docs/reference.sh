#!/usr/bin/env bash
# Fails if a class or free function of the API reference has no comment.
source tests/project/common.sh
printf '%s\n' '@INCLUDE = Doxyfile' WARN_IF_UNDOCUMENTED=YES WARN_AS_ERROR=NO "OUTPUT_DIRECTORY=$work" |
  doxygen - 2>"$work/warnings"
# Doxygen says nothing of the functions in a namespace that has no comment itself.
grep -q read_model "$work/html/namespaceqgraph.html" || fail "the reference lacks the free functions"
! grep -E 'Compound .* is not documented|\(function\) of (namespace|file) .* is not documented' "$work/warnings" ||
  fail "these need a /// comment"
