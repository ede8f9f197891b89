#include "qgraph/kernels/strided_copy_impl.hpp"
