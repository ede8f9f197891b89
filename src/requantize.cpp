#include "qgraph/quant/requantize_impl.hpp"
