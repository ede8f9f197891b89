find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
# CMake's own module for HDF5 needs a C compiler.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(qgraph_cli ${sources})
add_executable(qgraph::command ALIAS qgraph_cli)
set_target_properties(qgraph_cli PROPERTIES OUTPUT_NAME qgraph EXPORT_NAME command)
target_link_libraries(qgraph_cli PRIVATE qgraph::compiled CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(qgraph_cli PRIVATE ${HDF5_LIBRARY} ${STB_LIBRARY})
set_source_files_properties(data_hdf5.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${HDF5_INCLUDE_DIR}")
# Nothing in these two is hot, and their libraries take several times as long to compile with optimization.
set_source_files_properties(main.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)
