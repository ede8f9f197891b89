#include "qgraph/quant/accurate_impl.hpp"
