weft_add_tests(frontend)
target_link_libraries(test_frontend PRIVATE SPIRV-Tools)
target_compile_definitions(test_frontend PRIVATE WEFT_CLANG="${WEFT_CLANG}")
