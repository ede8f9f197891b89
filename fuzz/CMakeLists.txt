if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "QGRAPH_FUZZ needs Clang, for libFuzzer")
endif()
find_package(doctest REQUIRED)

# The library, and so every program that links it, is instrumented; assertions stay on.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(coverage -fsanitize=fuzzer-no-link -O1 -gline-tables-only)
target_compile_options(qgraph_compiled PUBLIC ${sanitizers} -UNDEBUG PRIVATE ${coverage})
target_link_options(qgraph_compiled PUBLIC ${sanitizers})

foreach(name model npy optimize prepare)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  target_link_libraries(fuzz_${name} PRIVATE qgraph::compiled)
  target_compile_options(fuzz_${name} PRIVATE ${coverage})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

foreach(name optimize prepare)
  target_sources(fuzz_${name} PRIVATE model_mutator.cpp)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endforeach()
set_source_files_properties(model_mutator.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)

add_executable(fuzz_seeds seeds.cpp)
target_include_directories(fuzz_seeds PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_seeds PRIVATE qgraph::compiled doctest::doctest)
target_compile_definitions(fuzz_seeds PRIVATE DOCTEST_CONFIG_DISABLE)
target_compile_options(fuzz_seeds PRIVATE -Wno-unused-variable)  # Those of the tests' disabled checks.
