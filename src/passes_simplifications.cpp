#include "qgraph/passes/simplifications.hpp"
#include "qgraph/passes/pass_family.hpp"

template std::span<const qgraph::PassInfo> qgraph::detail::passes_of<qgraph::Simplifications>();
