# Clang's header, with an empty body given to each function, shows every overload's mangled name and type.
# Left out are printf, which the front end lowers, and atomics on intptr_t that only this header has, some twice.
set(declared ${CMAKE_CURRENT_BINARY_DIR}/declared.bc)
set(opencl ${WEFT_CLANG} --target=spir64 -cl-std=CL3.0 -cl-no-stdinc -w -x cl)
add_custom_command(OUTPUT ${declared}
  COMMAND ${opencl} -E -P ${CMAKE_CURRENT_SOURCE_DIR}/declared.cl
          | sed -E "/printf|atomic_fetch_(and|x?or|min|max).*intptr_t/d; /^typedef/! s/\\)\\s*;/) {}/"
          | ${opencl} -Xclang -disable-llvm-passes -c -emit-llvm - -o ${declared}
  DEPENDS declared.cl
  VERBATIM)

weft_add_tests(library)
target_sources(test_library PRIVATE ${declared})
set_source_files_properties(link_test.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_DECLARED="${declared}")
target_link_libraries(test_library PRIVATE weft_compiler llvm)
