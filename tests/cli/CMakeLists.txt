weft_add_tests(cli)
add_dependencies(test_cli weft_cli examples)

add_library(mock_loader MODULE mock_loader.c)
set_target_properties(mock_loader PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mock)
add_dependencies(test_cli mock_loader)
