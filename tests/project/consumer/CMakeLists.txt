# A user's project, with the main job as its program. It takes qgraph from a git URL, a folder or an installation.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES CXX)
enable_testing()

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(qgraph GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(qgraph)
elseif(FOLDER)
  add_subdirectory(${FOLDER} qgraph)
else()
  find_package(qgraph 0.2 REQUIRED COMPONENTS compiled command)
  add_custom_target(command_version ALL COMMAND qgraph::command --version)
endif()

add_executable(with_headers ${PROGRAM})
target_link_libraries(with_headers PRIVATE qgraph::qgraph)

add_executable(with_library EXCLUDE_FROM_ALL ${PROGRAM})
target_link_libraries(with_library PRIVATE qgraph::compiled)

add_library(shared_library SHARED EXCLUDE_FROM_ALL ${PROGRAM})
target_link_libraries(shared_library PRIVATE qgraph::compiled)
