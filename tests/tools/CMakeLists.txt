weft_add_tests(tools)
target_compile_definitions(test_tools PRIVATE WEFT_CMAKE="${CMAKE_COMMAND}")
add_dependencies(test_tools weft_cli examples benchmarks generated_kernels)
