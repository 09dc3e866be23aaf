weft_add_tests(team)
add_dependencies(test_team weft_cli)
if(TARGET weft_cluster)
  add_dependencies(test_team weft_cluster test_api)
  target_compile_definitions(test_team PRIVATE WEFT_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()

# The balancer is tested on made-up times, which needs no device.
target_sources(test_team PRIVATE ${PROJECT_SOURCE_DIR}/src/devices/team/balance.cpp
  ${PROJECT_SOURCE_DIR}/src/devices/team/recut.cpp)
