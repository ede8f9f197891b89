#pragma once

/// @file
/// The library's version. The build, the packages and the command all take it from here.

#if __cplusplus < 202002L
#error "qgraph needs C++20: compile with -std=c++20"
#endif

#include <string_view>

#define QGRAPH_VERSION_MAJOR 0  ///< The first of the version's three numbers, for `#if`.
#define QGRAPH_VERSION_MINOR 2  ///< The second.
#define QGRAPH_VERSION_PATCH 0  ///< The third.

namespace qgraph {

/// @cond
#define QGRAPH_SPELL(a, b, c) #a "." #b "." #c
#define QGRAPH_EXPAND_AND_SPELL(...) QGRAPH_SPELL(__VA_ARGS__)
/// @endcond

/// The version as text: three numbers, with dots between them.
inline constexpr std::string_view library_version =
    QGRAPH_EXPAND_AND_SPELL(QGRAPH_VERSION_MAJOR, QGRAPH_VERSION_MINOR, QGRAPH_VERSION_PATCH);

#undef QGRAPH_EXPAND_AND_SPELL
#undef QGRAPH_SPELL

}  // namespace qgraph
