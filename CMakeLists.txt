cmake_minimum_required(VERSION 4.4)
project(Weft VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/toolchain.cmake)
include(cmake/sanitizers.cmake)
include(cmake/llvm.cmake)

enable_testing()
add_subdirectory(src)
add_subdirectory(packaging)
add_custom_target(everything)  # What `all` leaves out; each folder adds its own.
foreach(folder IN ITEMS bench examples tests)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
endforeach()
