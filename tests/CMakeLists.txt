# Each folder is one GoogleTest program, build/bin/test_<folder>. A folder with further needs has its own
# CMakeLists.txt, which calls weft_add_tests.

find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

weft_sources(fixture_sources support)
add_library(weft_test_support STATIC ${fixture_sources})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # A program may have its own.
target_include_directories(weft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(weft_test_support PUBLIC CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
  CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS CL_USE_DEPRECATED_OPENCL_2_2_APIS)
target_compile_options(weft_test_support PUBLIC -O0)
target_link_libraries(weft_test_support PUBLIC weft_headers GTest::gmock OpenCL ${CMAKE_DL_LIBS})
target_precompile_headers(weft_test_support PRIVATE ${WEFT_STANDARD_HEADERS} <cmath> <fstream> <numeric> <random>
  <CL/cl.h> <gmock/gmock.h> <gtest/gtest.h>)
# With position-independent executables, the programs' flags would differ from the precompiled header's.
set_target_properties(weft_test_support PROPERTIES POSITION_INDEPENDENT_CODE OFF)

add_custom_target(tests)
add_dependencies(tests weft)

# weft_add_tests(AREA [FILE...]): tests compile without optimisation, but for the files whose own arithmetic needs it.
function(weft_add_tests area)
  set(target test_${area})
  weft_sources(sources ${PROJECT_SOURCE_DIR}/tests/${area})
  add_executable(${target} ${sources})
  weft_unite_folders(${target})
  target_link_libraries(${target} PRIVATE weft_test_support)
  target_compile_definitions(${target} PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_precompile_headers(${target} REUSE_FROM weft_test_support)
  if(ARGN)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
  endif()
  add_dependencies(tests ${target})
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

weft_sources(test_sources .)
foreach(source IN LISTS test_sources)
  file(RELATIVE_PATH source ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  string(REGEX REPLACE "/.*" "" area ${source})
  list(APPEND areas ${area})
endforeach()
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas support)
if(WEFT_SANITIZE AND NOT WEFT_SANITIZE_ALL)
  set(areas api stress)
elseif(WEFT_SANITIZE)
  list(REMOVE_ITEM areas isolation limits)  # These cap the address space, and replace functions of the C library.
endif()

foreach(area IN LISTS areas)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${area}/CMakeLists.txt)
    add_subdirectory(${area})
  else()
    weft_add_tests(${area})
  endif()
endforeach()
