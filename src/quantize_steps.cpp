#include "qgraph/quant/quantize_weights_impl.hpp"
#include "qgraph/quant/set_scales_impl.hpp"
