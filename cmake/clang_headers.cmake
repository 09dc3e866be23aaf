# Turns parts of Clang's OpenCL headers into string literals, so that the driver reads no header at run time.

set(WEFT_CLANG_HEADERS ${PROJECT_BINARY_DIR}/clang_headers)

# Writes the text of `header` from `first` up to `last`, without the comments and blank lines that cost lexing time.
function(weft_embed_header output header first last)
  set(path ${WEFT_LLVM_ROOT}/lib/clang/22/include/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(FIND "${text}" "${first}" begin)
  string(FIND "${text}" "${last}" end)
  if(begin EQUAL -1 OR end LESS begin)
    message(FATAL_ERROR "${path} does not have the expected layout")
  endif()
  math(EXPR length "${end} - ${begin}")
  string(SUBSTRING "${text}" ${begin} ${length} text)
  string(REGEX REPLACE "/\\*[^*]*\\*+([^/*][^*]*\\*+)*/|//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n[ \n]*" "\n" text "${text}")
  file(CONFIGURE OUTPUT ${WEFT_CLANG_HEADERS}/${output} CONTENT "R\"header(@text@)header\"\n" @ONLY)
endfunction()

weft_embed_header(opencl_c_base.inc opencl-c-base.h "#define _OPENCL_BASE_H_"
                  "#ifdef cl_intel_device_side_avc_motion_estimation")
weft_embed_header(opencl_c_intel_sub_groups.inc opencl-c.h "#if defined(cl_intel_subgroups)\n"
                  "#ifdef cl_intel_device_side_avc_motion_estimation")
