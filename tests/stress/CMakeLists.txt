weft_add_tests(stress)
target_compile_definitions(test_stress PRIVATE WEFT_SHARED_CLANG="${WEFT_LLVM_ROOT}/lib/libclang-cpp.so.22.1")
