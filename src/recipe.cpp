#include "qgraph/quant/recipe_impl.hpp"
