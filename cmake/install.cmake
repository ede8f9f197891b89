# The install rules. No installed file names the prefix, so the result can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(targets qgraph)
set(pkg_config_modules qgraph)
if(QGRAPH_INSTALL_COMPILED)
  set_target_properties(qgraph_compiled PROPERTIES EXPORT_NAME compiled EXCLUDE_FROM_ALL FALSE)
  list(APPEND targets qgraph_compiled)
  list(APPEND pkg_config_modules qgraph-compiled)
endif()
if(TARGET qgraph_cli)
  list(APPEND targets qgraph_cli)
endif()

install(DIRECTORY include/qgraph TYPE INCLUDE)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/qgraph)
install(FILES README.md CHANGELOG.md DESTINATION ${doc_folder})
install(FILES LICENSE DESTINATION ${doc_folder} RENAME copyright)  # The name that Debian asks for.
install(DIRECTORY docs DESTINATION ${doc_folder})
install(TARGETS ${targets} EXPORT qgraph-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/qgraph)
install(EXPORT qgraph-targets NAMESPACE qgraph:: DESTINATION ${package_folder})
write_basic_package_version_file(qgraph-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/qgraph-config.cmake ${PROJECT_BINARY_DIR}/qgraph-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_pkg_config ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(module ${pkg_config_modules})
  configure_file(cmake/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
