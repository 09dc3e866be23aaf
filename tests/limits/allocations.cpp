#include "allocations.h"

#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the C library names it.
extern "C" void* __libc_malloc(size_t size);

extern "C" [[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  using namespace weft::test;
  return calls_to_chosen > 0 && --calls_to_chosen == 0 && !at_chosen_call() ? nullptr : __libc_malloc(size);
}
