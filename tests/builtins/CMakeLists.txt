weft_add_tests(builtins accuracy_test.cpp maths_table.cpp)
