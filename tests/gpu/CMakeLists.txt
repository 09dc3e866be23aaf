weft_add_tests(gpu)

find_program(PTXAS ptxas PATHS /usr/local/cuda/bin)
foreach(name IN ITEMS cuda nvidia-ml)
  add_library(mock_${name} MODULE mock_driver.c)
  set_target_properties(mock_${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mock)
  target_compile_definitions(mock_${name} PRIVATE $<$<BOOL:${PTXAS}>:PTXAS="${PTXAS}">)
  add_dependencies(test_gpu mock_${name})
endforeach()
add_dependencies(test_gpu test_features test_kernels)
