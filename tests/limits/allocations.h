// Lets a test step in at a chosen call of malloc.
#pragma once

namespace weft::test {

/// Counts down to the chosen call on this thread; 0 for none.
inline thread_local long calls_to_chosen = 0;

/// Runs in that call, which then fails unless this returns true.
inline bool (*at_chosen_call)() = [] { return false; };

}  // namespace weft::test
