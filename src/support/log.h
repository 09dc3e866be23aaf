#pragma once

#include "support/settings.h"
#include "support/text.h"

namespace weft {

inline bool logging() {
  static const bool on = !setting(Setting::log).empty();
  return on;
}

/// Writes "weft: " and the escaped message to standard error, in one call. Lines after the first are indented.
void print_message(std::string_view message);

/// Prints one message under WEFT_LOG.
template <class... Parts>
void log(const Parts&... parts) {
  if (logging()) [[unlikely]] {
    print_message(concat(parts...));
  }
}

}  // namespace weft
