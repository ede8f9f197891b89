#include "qgraph/passes/fusions.hpp"
#include "qgraph/passes/pass_family.hpp"

template std::span<const qgraph::PassInfo> qgraph::detail::passes_of<qgraph::Fusions>();
