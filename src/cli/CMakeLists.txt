weft_sources(cli_sources .)
add_executable(weft_cli ${cli_sources})
weft_unite_folders(weft_cli)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_compile_definitions(weft_cli PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise, and nothing here is hot.
target_compile_options(weft_cli PRIVATE -O0)
target_precompile_headers(weft_cli PRIVATE <CLI/CLI.hpp> <filesystem> <nlohmann/json.hpp>)
target_link_libraries(weft_cli PRIVATE weft_support ${CMAKE_DL_LIBS})
target_link_options(weft_cli PRIVATE ${WEFT_SELF_CONTAINED})

set(manuals ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${manuals}/man/man1 ${manuals}/bash-completion/completions)
add_custom_command(TARGET weft_cli POST_BUILD
  COMMAND weft_cli man > ${manuals}/man/man1/weft.1
  COMMAND weft_cli completion bash > ${manuals}/bash-completion/completions/weft)
configure_file(${PROJECT_SOURCE_DIR}/cmake/WeftConfig.cmake ${manuals}/cmake/Weft/WeftConfig.cmake COPYONLY)
