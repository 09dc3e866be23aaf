#pragma once

#include "runtime/observer.h"

namespace weft::tools {

/// Records every command and every movement of bytes for `weft profile`.
Observer* make_profiler();

/// Records the host program's faults for `weft check`: failed calls, objects used while mapped, and leaks.
Observer* make_host_checker();

}  // namespace weft::tools
