#include "qgraph/kernels/simd/maps_impl.hpp"
