weft_sources(runner_sources runner)
add_executable(bench_runner ${runner_sources})
target_precompile_headers(bench_runner PRIVATE runner/runner.h)
target_link_libraries(bench_runner PRIVATE OpenCL)
# A static libstdc++ leaves each implementation free to load its own, newer one.
target_link_options(bench_runner PRIVATE -static-libstdc++ -static-libgcc)

add_custom_target(benchmarks DEPENDS bench_runner)
