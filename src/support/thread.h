#pragma once

#include <cstddef>

namespace weft {

/// Starts a detached thread that takes none of the application's signals.
bool start_thread(size_t stack_bytes, void* (*body)(void*), void* argument);

}  // namespace weft
