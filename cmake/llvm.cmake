# Clang and LLVM as static libraries, so that no other copy in the process can clash with ours.

set(WEFT_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM 22 is installed")

file(GLOB llvm_archives ${WEFT_LLVM_ROOT}/lib/libclang*.a ${WEFT_LLVM_ROOT}/lib/libLLVM*.a
     ${WEFT_LLVM_ROOT}/lib/libPolly*.a)
list(FILTER llvm_archives EXCLUDE REGEX "libclang(Tidy|Daemon|d)|BOLT|Exegesis")
if(NOT llvm_archives)
  message(FATAL_ERROR "LLVM 22 is not in ${WEFT_LLVM_ROOT}; `make` installs it")
endif()

set(WEFT_CLANG ${WEFT_LLVM_ROOT}/bin/clang)  # For OpenCL C.

# lld takes only the members that are needed, in any order.
foreach(language IN ITEMS C CXX)
  set(CMAKE_${language}_USING_LINKER_lld_22 -fuse-ld=lld -B${WEFT_LLVM_ROOT}/bin)
endforeach()
set(CMAKE_LINKER_TYPE lld_22)

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${WEFT_LLVM_ROOT}/include)
target_link_libraries(llvm INTERFACE ${llvm_archives} -Wl,--as-needed z zstd)
