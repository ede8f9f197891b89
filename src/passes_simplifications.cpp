#include "qgraph/passes/pass_family.hpp"
#include "qgraph/passes/simplifications.hpp"

template std::span<const qgraph::PassInfo> qgraph::detail::passes_of<qgraph::Simplifications>();
