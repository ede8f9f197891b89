#include "qgraph/kernels/simd/matmul_impl.hpp"
