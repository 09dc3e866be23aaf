# What is installed, and how CPack packs it. The command finds the driver in ../lib, so the folders' names are fixed.

install(TARGETS weft weft_cli RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
if(TARGET weft_cluster)
  install(TARGETS weft_cluster DESTINATION bin)
endif()
# The manual page, shell completion and CMake package, which the build lays out.
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION .)

set(documents share/doc/weft)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${documents})
install(DIRECTORY ../docs DESTINATION ${documents})

# The Debian packages whose code ends up inside the driver or the commands. libstdc++ comes with the GCC in use, under
# the terms that Debian's notice gives.
foreach(package IN ITEMS libclang-22-dev libcli11-dev libpolly-22-dev libstdc++6 llvm-22-dev nlohmann-json3-dev
                         opencl-c-headers spirv-headers spirv-tools)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${documents}/notices RENAME ${package})
endforeach()

# Only the .deb asks for this component.
install(FILES weft.icd DESTINATION ../etc/OpenCL/vendors COMPONENT registration EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TZST)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/per_generator.cmake)
set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_CONTACT "The Weft project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "OpenCL driver that compiles kernels at launch")
set(CPACK_PACKAGE_DESCRIPTION "An OpenCL 3.1 implementation for the ICD loader, and the weft command.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
# Listed here because dpkg-shlibdeps would require MPI, which only clusters need, and miss the loader.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36), libzstd1, zlib1g, ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
include(CPack)
