#include "qgraph/kernels/simd/fourier_impl.hpp"
