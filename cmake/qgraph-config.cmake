# Gives qgraph::qgraph and, where they were installed, the components qgraph::compiled and qgraph::command.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

# Only FlatBuffers' headers are needed, of any version.
find_path(QGRAPH_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
if(NOT QGRAPH_FLATBUFFERS_INCLUDE_DIR)
  set(qgraph_FOUND FALSE)
  set(qgraph_NOT_FOUND_MESSAGE "qgraph needs FlatBuffers' headers: install them, or set QGRAPH_FLATBUFFERS_INCLUDE_DIR")
  return()
endif()

if(NOT TARGET qgraph::qgraph)
  include("${CMAKE_CURRENT_LIST_DIR}/qgraph-targets.cmake")
  target_include_directories(qgraph::qgraph INTERFACE "${QGRAPH_FLATBUFFERS_INCLUDE_DIR}")
endif()

foreach(qgraph_component IN LISTS qgraph_FIND_COMPONENTS)
  set(qgraph_${qgraph_component}_FOUND FALSE)
  if(TARGET qgraph::${qgraph_component})
    set(qgraph_${qgraph_component}_FOUND TRUE)
  elseif(qgraph_FIND_REQUIRED_${qgraph_component})
    set(qgraph_FOUND FALSE)
    set(qgraph_NOT_FOUND_MESSAGE "this installation of qgraph has no component '${qgraph_component}'")
  endif()
endforeach()
