add_library(weft_headers INTERFACE)
target_include_directories(weft_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(weft_headers INTERFACE CL_TARGET_OPENCL_VERSION=300)

weft_sources(support_sources support)
add_library(weft_support STATIC ${support_sources})
target_link_libraries(weft_support PUBLIC weft_headers)

add_subdirectory(builtins)
add_subdirectory(compiler)
add_subdirectory(cli)
add_subdirectory(cluster)

weft_sources(driver_sources api runtime devices tools)
add_library(weft SHARED ${driver_sources} compiler/isolation/server_main.cpp)
weft_unite_folders(weft)
target_precompile_headers(weft PRIVATE ${WEFT_STANDARD_HEADERS})
# GCC cannot see that Object's operator delete ends in the global one.
target_compile_options(weft PRIVATE -Wno-mismatched-new-delete)
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft PRIVATE weft_compiler weft_support)
# The C library's start-up code makes the library a program too, which is how a compiler process is started.
target_link_options(weft PRIVATE -l:Scrt1.o LINKER:--entry=_start)
target_link_options(weft PRIVATE ${WEFT_SELF_CONTAINED}
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--undefined-version,--build-id,-Bsymbolic
  LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort
  LINKER:-z,nodelete,-z,pack-relative-relocs)
