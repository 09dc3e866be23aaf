if(WEFT_SANITIZE AND NOT WEFT_SANITIZE_ALL)
  # ThreadSanitizer has to see how jobs reach the compiler's threads. The linker prefers these copies.
  add_library(weft_compiler STATIC threads.cpp isolation/channel.cpp isolation/isolated_compile.cpp
    isolation/launcher.cpp isolation/process_pool.cpp)
  target_link_libraries(weft_compiler PRIVATE ${WEFT_ORDINARY_BUILD}/src/compiler/libweft_compiler.a)
else()
  weft_sources(compiler_sources .)
  list(FILTER compiler_sources EXCLUDE REGEX "_main\\.cpp$")
  add_library(weft_compiler STATIC ${compiler_sources})
  weft_unite_folders(weft_compiler)
  set_source_files_properties(threads.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # To be replaced; see above.
  # These use Clang's namespace, which shares many names with LLVM's.
  set_source_files_properties(frontend/declaration_filter.cpp frontend/fpga_hints.cpp frontend/opencl_c.cpp
    frontend/token_watcher.cpp PROPERTIES UNITY_GROUP clang)
  target_precompile_headers(weft_compiler PRIVATE ${WEFT_STANDARD_HEADERS}
    <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h>
    <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h>
    <llvm/IR/PatternMatch.h> <llvm/Transforms/Utils/BasicBlockUtils.h> <llvm/Transforms/Utils/Cloning.h>
    <llvm/Transforms/Utils/Local.h>)
endif()
# Parts of it run outside any thread that the sanitizers know.
set_source_files_properties(isolation/launcher.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# GCC sees these faults in LLVM's containers, on paths that cannot be taken.
target_compile_options(weft_compiler PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-maybe-uninitialized>")
target_link_libraries(weft_compiler PUBLIC weft_support PRIVATE weft_builtins llvm SPIRV-Tools)

include(${PROJECT_SOURCE_DIR}/cmake/clang_headers.cmake)
target_include_directories(weft_compiler PRIVATE ${WEFT_CLANG_HEADERS})
# static_destructors.cpp, threads.cpp, frontend/opencl_c.cpp and target/absolute_difference.cpp say why these are
# wrapped. The cache's keys hold the build id.
target_link_options(weft_compiler INTERFACE LINKER:--build-id,--wrap=__cxa_atexit,--wrap=atexit,--wrap=exit,--wrap=abort
  LINKER:--wrap=_ZN4llvm13TargetExtType3getERNS_11LLVMContextENS_9StringRefENS_8ArrayRefIPNS_4TypeEEENS4_IjEE
  LINKER:--wrap=_ZNK4llvm14TargetLowering9expandABDEPNS_6SDNodeERNS_12SelectionDAGE)
