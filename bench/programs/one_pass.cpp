// The IR and one pass.

#include <qgraph/ir/model.hpp>
#include <qgraph/passes/substitute_squeeze_to_reshape.hpp>

int main() {}
