#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/module.h"

namespace weft::compiler {

/// The call that the options were given to.
enum class Step : uint8_t { build, compile, link };

struct Standard {
  std::string_view clang_name = "CL1.2";
  uint32_t version = 120;  // Of OpenCL C. For C++ for OpenCL, of the OpenCL C that it extends.
  bool cxx = false;
};

struct BuildOptions {
  CodeOptions code;
  Standard standard;
  std::string directives;  // -D and -U, as lines for the preprocessor.
  std::vector<std::string> include_folders;
  std::vector<std::string> warnings;  // -w and -W..., as Clang spells them.
  bool exact_division = false;        // And square roots.
  bool single_precision_constants = false;
  bool describe = false;     // Keep the source, the variables and the FPGA hints, for `weft check` and `weft explain`.
  bool line_tables = false;  // Keep source locations, for the errors that are found in the IR. No option sets this.
  bool uniform_groups = false;
  bool create_library = false;
  bool enable_link_options = false;
};

/// Reads `text` and then WEFT_BUILD_OPTIONS. Throws the step's error code for invalid options.
BuildOptions parse_options(std::string_view text, Step step);

}  // namespace weft::compiler
