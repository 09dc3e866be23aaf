// Executes this library as a program, in a process that the application cannot observe with wait() or SIGCHLD.
#pragma once

#include <sys/stat.h>

#include <functional>

namespace weft::compiler {

/// The descriptor on which the compiler process finds its socket.
inline constexpr int compiler_socket_descriptor = 3;

/// A descriptor that the application may close, and reuse for a file of its own, without Weft's knowledge.
class CheckedDescriptor {
 public:
  /// Takes ownership of `descriptor`, and moves it above the standard streams.
  explicit CheckedDescriptor(int descriptor);
  CheckedDescriptor(const CheckedDescriptor&) = delete;
  CheckedDescriptor& operator=(const CheckedDescriptor&) = delete;
  ~CheckedDescriptor() { close(); }

  /// -1 if the descriptor no longer refers to the original file.
  int get() const { return is_same_file(descriptor_) ? descriptor_ : -1; }
  bool is_same_file(int descriptor) const;
  void close();

 private:
  int descriptor_;
  struct stat status_{};
};

/// Starts a compiler process on `socket` and blocks until it has been reaped. Returns the signal that terminated it,
/// or 0. The process is killed when the socket's peer is shut down, or when the calling thread ends.
///
/// `on_started` runs once the caller's copy of `socket` is no longer needed, even if no process could be started.
int run_compiler_process(int socket, const std::function<void()>& on_started);

}  // namespace weft::compiler
