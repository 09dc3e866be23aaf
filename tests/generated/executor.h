#pragma once

#include <functional>
#include <string>

#include "generated/launch.h"

namespace weft::generated {

/// Runs a built kernel on `memory`, and leaves the result there.
using Executor = std::function<void(const Launch& launch, Memory& memory)>;

/// Builds for the device under test. A page that faults follows each buffer.
Executor build_for_device(const std::string& source, const std::string& options);

/// Builds as ordinary C with the system's compiler, which wraps signed integers, zeroes uninitialised variables,
/// and traps on other undefined behaviour.
Executor build_for_host(const std::string& source);

}  // namespace weft::generated
