#include "compiler/frontend/prelude.h"

namespace weft::compiler {
namespace {

// Parts of Clang's headers; see cmake/clang_headers.cmake.
constexpr std::string_view base_header =
#include "opencl_c_base.inc"
    ;
constexpr std::string_view intel_sub_group_header =
#include "opencl_c_intel_sub_groups.inc"
    ;

// Clang's NAN is not a constant expression. Other drivers do not insist on the pragmas, so programs leave them out.
constexpr std::string_view corrections = R"(
#undef NAN
#define NAN (__builtin_nanf("0x3fffff"))
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
)";

/// Feature macros belong to OpenCL C 3.0, except those that an extension brings with it.
bool is_defined_in(const Standard& standard, std::string_view feature) {
  return standard.version >= 300 || feature.starts_with("__opencl_c_ext_") ||
         feature.starts_with("__opencl_c_integer_dot_product") || feature.starts_with("__opencl_c_kernel_clock");
}

}  // namespace

bool mentions_rare_builtins(std::string_view text) { return text.contains("intel_sub_group_"); }

std::string prelude(const Language& language, const BuildOptions& options, bool declare_rare_builtins) {
  std::string text = "# 1 \"<built-in>\" 3\n";
  const auto define = [&](std::string_view name, uint32_t value = 1) {
    text.append("#define ").append(name).append(" ").append(std::to_string(value)).append("\n");
  };
  const auto undefine = [&](std::string_view name) { text.append("#undef ").append(name).append("\n"); };

  // Programs take these for signs of a particular vendor's compiler.
  for (const char* name : {"__SPIR__", "__SPIR", "__SPIR64__", "__SPIR64"}) undefine(name);
  define("__WEFT__");
  define("__OPENCL_VERSION__", language.device_version);
  define("CL_VERSION_3_1", 310);
  if (options.standard.version == 310) define("__OPENCL_C_VERSION__", 310);
  for (const std::string& extension : language.extensions) define(extension);
  for (const std::string& feature : language.features) {
    if (is_defined_in(options.standard, feature)) define(feature);
    if (feature == "__opencl_c_images") define("__IMAGE_SUPPORT__");
    if (feature == "__opencl_c_subgroups") define("__opencl_subgroup_builtins");
    if (feature == "__opencl_c_fp64" && language.fast_fma) define("FP_FAST_FMA");
  }
  if (language.fast_fma) define("FP_FAST_FMAF");

  text += base_header;
  text += corrections;
  if (declare_rare_builtins) {
    text += "#define __ovld __attribute__((overloadable))\n#define __conv __attribute__((convergent))\n";
    text += intel_sub_group_header;
    text += "#undef __ovld\n#undef __conv\n";
  }
  text += "# 1 \"<options>\"\n";
  return text + options.directives;
}

}  // namespace weft::compiler
