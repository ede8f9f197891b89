# Sets qgraph_version from the header, which is the only place that states it.
set(header ${CMAKE_CURRENT_LIST_DIR}/../include/qgraph/core/version.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} lines REGEX "^#define QGRAPH_VERSION_")
string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
list(JOIN numbers . qgraph_version)
