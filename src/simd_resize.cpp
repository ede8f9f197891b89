#include "qgraph/kernels/simd/resize_impl.hpp"
