#include "qgraph/kernels/simd/folds_impl.hpp"
