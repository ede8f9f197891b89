# `cpack` packs what `cmake --install` installs: as a tarball, and as a Debian package where dpkg is present.
set(CPACK_GENERATOR TGZ)
find_program(QGRAPH_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(QGRAPH_DPKG_SHLIBDEPS)
if(QGRAPH_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_FILE_NAME qgraph-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "The qgraph project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION "A header-only C++20 library and a command that read a model, optimize its graph,
quantize it, verify the result and run it.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# The headers need FlatBuffers' headers. dpkg-shlibdeps adds the libraries that the command loads.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libflatbuffers-dev)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++ (>= 4:12), cmake (>= 3.20), pkgconf")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/build[^/]*/" "/__pycache__/" "/[.][a-z]+_cache/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
