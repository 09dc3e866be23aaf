#pragma once

#include <functional>
#include <string>

namespace weft::test {

/// Calls `attempt` with damaged copies of `original`: as many as `count`, or for WEFT_FUZZ_SECONDS if that is set.
void fuzz(const std::string& original, int count, const std::function<void(const std::string&)>& attempt);

}  // namespace weft::test
