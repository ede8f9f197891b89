# The project of docs/installing.md, which install.sh builds.
cmake_minimum_required(VERSION 3.20)
project(app LANGUAGES CXX)

find_package(qgraph 0.2 REQUIRED)  # Add COMPONENTS compiled command to insist on those.
add_executable(app quantize_and_run.cpp)
target_link_libraries(app PRIVATE qgraph::compiled)
