#include "qgraph/runtime/operators/fast_recurrent_impl.hpp"
