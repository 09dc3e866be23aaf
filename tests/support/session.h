#pragma once

// What the test programs' main function shares with the rest of this folder.

#include <cstddef>

namespace weft::test {

/// Names another driver's library, to check the tests' expected values on it.
inline constexpr const char* other_driver_variable = "WEFT_TEST_DRIVER";

/// Holds the device's index in a process that `rerun` started.
inline constexpr const char* child_variable = "WEFT_TEST_CHILD";

size_t device_count();
size_t selected_device();
void select_device(size_t index);

}  // namespace weft::test
