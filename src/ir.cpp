#include "qgraph/ir/graph_impl.hpp"
