# find_package(Weft) gives:
#
#   weft_compile(OUTPUT file SOURCE file.cl [EMIT binary|llvm|asm|ptx|spirv] [ARCH name] [KERNEL name]
#                [OPTIONS build-option...] [DEPENDS header...])
#
# It adds a rule that runs `weft compile`. A target that lists or depends on OUTPUT has it built.

find_program(WEFT_EXECUTABLE weft HINTS ${CMAKE_CURRENT_LIST_DIR}/../../../bin REQUIRED)

function(weft_compile)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "OUTPUT;SOURCE;EMIT;ARCH;KERNEL" "OPTIONS;DEPENDS")
  if(NOT arg_OUTPUT OR NOT arg_SOURCE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "weft_compile needs OUTPUT and SOURCE, and takes EMIT, ARCH, KERNEL, OPTIONS and DEPENDS")
  endif()
  get_filename_component(source ${arg_SOURCE} ABSOLUTE)
  get_filename_component(output ${arg_OUTPUT} ABSOLUTE BASE_DIR ${CMAKE_CURRENT_BINARY_DIR})
  set(command ${WEFT_EXECUTABLE} compile ${source} -o ${output})
  foreach(name IN ITEMS EMIT ARCH KERNEL)
    if(arg_${name})
      string(TOLOWER --${name} option)
      list(APPEND command ${option} ${arg_${name}})
    endif()
  endforeach()
  add_custom_command(OUTPUT ${output} COMMAND ${command} ${arg_OPTIONS} DEPENDS ${source} ${arg_DEPENDS}
                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
endfunction()
