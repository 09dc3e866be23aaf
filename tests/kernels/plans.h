#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "support/opencl.h"
#include "support/session.h"

namespace weft {

struct NamedPlan {
  const char* name;
  const char* options;

  friend void PrintTo(const NamedPlan& plan, std::ostream* stream) { *stream << '"' << plan.options << '"'; }
};

inline constexpr NamedPlan plans[] = {
    {"Default", ""},
    {"Plain", "-weft-plan=plain"},
    {"Pairs", "-weft-plan=lanes=2,interior=1"},
    {"WideAndSpecialised", "-weft-plan=lanes=32,rows=2,interior=1,unroll=1,defer=1 -weft-specialise"},
};

/// A test that must pass under each plan.
class UnderEachPlan : public testing::TestWithParam<NamedPlan> {
 protected:
  static test::Kernel kernel(const std::string& source, const std::string& options = "") {
    const bool on_weft = std::getenv(test::other_driver_variable) == nullptr;
    return test::Kernel(source, options + " " + (on_weft ? GetParam().options : ""));
  }
};

#define INSTANTIATE_FOR_EACH_PLAN(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(plans), [](const auto& info) { return info.param.name; })

}  // namespace weft
