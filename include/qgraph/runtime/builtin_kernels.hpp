#pragma once

#include "qgraph/runtime/kernel_set.hpp"

namespace qgraph {

/// All built-in kernels. Copy the set to add your own. A template, so that only programs that call it compile them.
template <class Deferred = void>
const KernelSet& builtin_kernels();

}  // namespace qgraph

#ifndef QGRAPH_COMPILED
#include "qgraph/runtime/builtin_kernels_impl.hpp"
#endif
