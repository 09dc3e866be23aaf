# Compiler and linker flags for every target, and the helpers that declare targets.

include(CheckSourceCompiles)
check_source_compiles(CXX [[
  #include <version>
  static_assert(_GLIBCXX_RELEASE >= 16);
  int main() {}
]] WEFT_HAS_GCC_16)
if(NOT WEFT_HAS_GCC_16)
  message(FATAL_ERROR "Weft needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} does not have its C++ library. "
                      "Delete ${PROJECT_BINARY_DIR}, and name GCC 16's compilers in CC and CXX.")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections -fvisibility=hidden)
add_link_options(LINKER:--gc-sections)

set(CMAKE_STRIP ${PROJECT_SOURCE_DIR}/packaging/strip)

set(WEFT_STANDARD_HEADERS
    <algorithm> <array> <atomic> <chrono> <condition_variable> <cstring> <filesystem> <functional> <map> <memory>
    <mutex> <optional> <span> <sstream> <string> <thread> <unordered_map> <variant> <vector>)

# Sets `variable` to every .cpp file below the given folders.
function(weft_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# In a unity build, compiles each folder of the target's sources as one unit, so that its headers are read once.
function(weft_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${name}")
  endforeach()
endfunction()
