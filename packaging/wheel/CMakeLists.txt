# The wheel's contents. Weft is built as usual, in build/, so a checkout that is already built compiles nothing again.
cmake_minimum_required(VERSION 4.4)
project(WeftWheel LANGUAGES NONE)

include(ExternalProject)
set(root ${PROJECT_SOURCE_DIR}/../..)
set(staged ${PROJECT_BINARY_DIR}/weft_opencl)
ExternalProject_Add(weft SOURCE_DIR ${root} BINARY_DIR ${root}/build
  CONFIGURE_COMMAND ${CMAKE_COMMAND} -S ${root} --preset default
  BUILD_COMMAND ${CMAKE_COMMAND} --build .
  INSTALL_COMMAND ${CMAKE_COMMAND} --install . --strip --prefix ${staged}
  USES_TERMINAL_BUILD ON)
install(DIRECTORY ${staged} DESTINATION . USE_SOURCE_PERMISSIONS)

# The ICD loader in PyOpenCL's wheels also reads the vendor files in its own folder, which is what $ORIGIN means there.
install(FILES weft.icd DESTINATION pyopencl/.libs)
