#include "qgraph/kernels/simd/gates_impl.hpp"
