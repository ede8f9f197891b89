find_package(benchmark REQUIRED)

# One program for each folder: bench/kernels/ becomes bench_kernels.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_bench.cpp)
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  if(NOT TARGET bench_${folder})
    add_executable(bench_${folder})
    target_include_directories(bench_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(bench_${folder} PRIVATE qgraph::compiled benchmark::benchmark_main)
  endif()
  target_sources(bench_${folder} PRIVATE ${source})
endforeach()

# compile_time.py compiles these itself. As a target, they are known to editors and clang-tidy.
file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
add_library(bench_programs OBJECT EXCLUDE_FROM_ALL ${programs})
target_link_libraries(bench_programs PRIVATE qgraph::compiled)
