#include "qgraph/quant/compare_impl.hpp"
#include "qgraph/quant/mixed_precision_impl.hpp"
