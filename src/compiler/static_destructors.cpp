// Keeps the static objects of this library, LLVM's among them, alive until the process has ended.
//
// `exit` then need not wait for a compiler thread, and the application's own exit handlers can still build programs.
// The linker sends both functions here; see --wrap in CMakeLists.txt.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

int __real___cxa_atexit(void (*function)(void*), void* argument, void* library);

int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

/// Handlers that are asked for by name still run.
int __wrap_atexit(void (*handler)()) {
  const auto call = [](void* function) { reinterpret_cast<void (*)()>(function)(); };
  static char library = 0;  // Given a null library, ThreadSanitizer drops the argument.
  return __real___cxa_atexit(call, reinterpret_cast<void*>(handler), &library);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
