#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "support/text.h"

namespace weft {

/// An OpenCL error code, with a sentence that names the argument and the rule.
class Error : public std::runtime_error {
 public:
  Error(int32_t code, const std::string& sentence) : std::runtime_error(sentence), code_(code) {}
  int32_t code() const { return code_; }

 private:
  int32_t code_;
};

template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): by value, literals of every length share one instance.
[[noreturn, gnu::cold, gnu::noinline]] void fail(int32_t code, Parts... parts) {
  throw Error(code, concat(parts...));
}

/// Throws unless `holds`. The sentence is put together only then.
template <class... Parts>
void require(bool holds, int32_t code, const Parts&... parts) {
  if (!holds) [[unlikely]] {
    fail(code, parts...);
  }
}

}  // namespace weft
