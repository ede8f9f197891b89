add_dependencies(test_docs qgraph_cli)
target_compile_definitions(test_docs PRIVATE QGRAPH_COMMAND="$<TARGET_FILE:qgraph_cli>" QGRAPH_ROOT="${PROJECT_SOURCE_DIR}")
