# Each program here is also a test: it exits with 0 only if it got the right result.
file(GLOB digits_files digits/*.tflite digits/*.npy)
file(COPY ${digits_files} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
set(deploy_arguments digits.tflite calibration.npy digits.circle)
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE qgraph::compiled)
  target_compile_options(example_${name} PRIVATE -O0)  # The library does the work, and this builds much sooner.
  add_test(NAME example_${name} COMMAND example_${name} ${${name}_arguments})
endforeach()

file(GLOB projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(project ${projects})
  get_filename_component(folder ${project} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
