#pragma once

#include <cfenv>

namespace weft {

/// While it lives, the calling thread rounds to nearest, keeps subnormals and traps nothing, whatever the application
/// has set. The application's exception flags are preserved.
class DefaultFloatingPointEnvironment {
 public:
  DefaultFloatingPointEnvironment() {
    std::fegetenv(&saved_environment_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPointEnvironment() { std::fesetenv(&saved_environment_); }
  DefaultFloatingPointEnvironment(const DefaultFloatingPointEnvironment&) = delete;
  DefaultFloatingPointEnvironment& operator=(const DefaultFloatingPointEnvironment&) = delete;

 private:
  std::fenv_t saved_environment_{};
};

}  // namespace weft
