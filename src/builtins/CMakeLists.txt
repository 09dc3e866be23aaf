# Compiles the OpenCL C library to bitcode, packs it into one archive and embeds that.

function(embed_builtins archive)
  add_library(weft_builtins STATIC embedded.c ${archive})
  set_source_files_properties(embedded.c PROPERTIES OBJECT_DEPENDS ${archive} COMPILE_DEFINITIONS WEFT_ARCHIVE="${archive}")
endfunction()

# The archive is the same for every build.
if(WEFT_SANITIZE)
  embed_builtins(${WEFT_ORDINARY_BUILD}/src/builtins/builtins.archive)
  return()
endif()

set(builtin_flags --target=spir64 -cl-std=CL3.0 -cl-no-stdinc -O2 -fomit-frame-pointer -I${PROJECT_SOURCE_DIR}/src
    -Wall -Wno-parentheses -Wno-bitwise-instead-of-logical -Werror
    -fno-vectorize -fno-slp-vectorize -fno-strict-aliasing -fwrapv -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt)

# Unlike Clang's implicit declarations, the header's stay visible in a file that defines one of the overloads.
set(declarations ${CMAKE_CURRENT_BINARY_DIR}/declarations.pch)
add_custom_command(OUTPUT ${declarations}
  COMMAND ${WEFT_CLANG} ${builtin_flags} -x cl -fsyntax-only -Xclang -emit-pch -Xclang -o -Xclang ${declarations}
          ${CMAKE_CURRENT_SOURCE_DIR}/declarations.h
  DEPENDS declarations.h
  COMMENT "Precompiling the declarations of the built-ins")

# Adds `source`, compiled with any further flags, to `builtin_modules`.
function(compile_builtins source name)
  string(REPLACE "/" "_" name ${name})
  set(module ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
  add_custom_command(OUTPUT ${module}
    COMMAND ${WEFT_CLANG} ${builtin_flags} ${ARGN} -include-pch ${declarations} -MD -MF ${module}.d
            -c -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${module}
    DEPENDS ${source} ${declarations}
    DEPFILE ${module}.d
    COMMENT "Compiling built-ins ${name}")
  set(builtin_modules ${builtin_modules} ${module} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE builtin_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl)
foreach(source IN LISTS builtin_sources)
  string(REGEX REPLACE "\\.cl$" "" name ${source})
  if(source MATCHES "^real/")
    compile_builtins(${source} ${name}_float -DREAL_BITS=32)
    compile_builtins(${source} ${name}_double -DREAL_BITS=64)
  else()
    compile_builtins(${source} ${name})
  endif()
endforeach()

add_executable(weft_pack_builtins ../compiler/library/pack_main.cpp ../compiler/frontend/opaque_types.cpp)
target_link_libraries(weft_pack_builtins PRIVATE weft_headers llvm)
set_target_properties(weft_pack_builtins PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(archive ${CMAKE_CURRENT_BINARY_DIR}/builtins.archive)
add_custom_command(OUTPUT ${archive}
  COMMAND weft_pack_builtins ${archive} ${builtin_modules}
  DEPENDS weft_pack_builtins ${builtin_modules}
  COMMENT "Packing the built-ins")

embed_builtins(${archive})
