#pragma once

#include <string>

#include "support/text.h"

namespace weft::compiler {

/// The text of CL_PROGRAM_BUILD_LOG, and whether it holds an error.
struct BuildLog {
  std::string text;
  bool failed = false;

  template <class... Parts>
  void error(const Parts&... parts) {
    text += concat("error: ", parts..., '\n');
    failed = true;
  }

  /// `location` is "file:line:column", or empty if that is unknown.
  template <class... Parts>
  void add_error_at(const std::string& location, const Parts&... parts) {
    if (!location.empty()) text += location + ": ";
    error(parts...);
  }
};

}  // namespace weft::compiler
