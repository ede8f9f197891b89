add_test(NAME misuse
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
          -P ${CMAKE_CURRENT_LIST_DIR}/misuse.cmake)
set_tests_properties(misuse PROPERTIES LABELS compiles)
