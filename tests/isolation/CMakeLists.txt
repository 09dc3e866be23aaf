weft_add_tests(isolation)

add_library(fault_injection MODULE fault_injection.c)
add_dependencies(test_isolation fault_injection mock_cuda mock_nvidia-ml)
