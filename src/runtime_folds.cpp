#include "qgraph/runtime/operators/fast_folds_impl.hpp"
