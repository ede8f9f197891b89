#include "qgraph/io/npy_impl.hpp"
#include "qgraph/io/results_impl.hpp"
#include "qgraph/io/samples_impl.hpp"
