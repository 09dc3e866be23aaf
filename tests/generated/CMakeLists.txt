weft_sources(generator_sources .)
add_executable(generated_kernels ${generator_sources})
weft_unite_folders(generated_kernels)
target_link_libraries(generated_kernels PRIVATE weft_test_support)
# A static libstdc++ leaves other drivers free to load their own, newer one.
target_link_options(generated_kernels PRIVATE -static-libstdc++ -static-libgcc)
configure_file(host_runtime.c ${PROJECT_BINARY_DIR}/lib/host_runtime.c COPYONLY)
target_precompile_headers(generated_kernels REUSE_FROM weft_test_support)
set_target_properties(generated_kernels PROPERTIES POSITION_INDEPENDENT_CODE OFF)
add_dependencies(tests generated_kernels)

foreach(first RANGE 0 15 5)
  add_test(NAME Generated.FiveKernelsAgreeWithThePlainPlan/${first} COMMAND generated_kernels ${first} 5 --plans 1)
endforeach()
