# Quick tests of the tree as a whole. The scripts here that run compilers are stages of .ci/run.
foreach(name layers conventions)
  add_test(NAME ${name}
    COMMAND ${CMAKE_COMMAND} -DINCLUDE=${PROJECT_SOURCE_DIR}/include -P ${CMAKE_CURRENT_LIST_DIR}/${name}.cmake)
endforeach()
