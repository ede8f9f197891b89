// The whole library, of which nothing is called.

#include <qgraph/qgraph.hpp>

int main() {}
