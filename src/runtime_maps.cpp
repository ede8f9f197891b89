#include "qgraph/runtime/operators/map_step_impl.hpp"
