# Builds for the sanitizers.

set(WEFT_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize names them")
option(WEFT_SANITIZE_ALL "Instrument the compiler too, and build every test" OFF)

if(NOT WEFT_SANITIZE)
  set(WEFT_SELF_CONTAINED -static-libstdc++ -static-libgcc LINKER:--no-undefined)
  return()
endif()

# The sanitizers replace parts of the C++ library, so it stays shared. Their own functions are in the program.
set(WEFT_SELF_CONTAINED "")
set(WEFT_ORDINARY_BUILD ${PROJECT_SOURCE_DIR}/build)  # What is not instrumented comes from there.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS -DNDEBUG")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${WEFT_SANITIZE}> -fno-sanitize-recover=all)
add_link_options($<$<LINK_LANGUAGE:CXX>:-fsanitize=${WEFT_SANITIZE}>)
add_compile_options(-w)  # Instrumented code draws false warnings from GCC. The ordinary build has the true ones.
