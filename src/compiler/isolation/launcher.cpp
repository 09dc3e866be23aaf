// execve resets a child's exit signal to SIGCHLD, and so does reparenting, which would expose a daemonised process to
// an application that is a subreaper or PID 1. The compiler's parent is therefore a monitor process that never calls
// execve and has no exit signal. The monitor shares the application's address space, so no page table is copied.

#include "compiler/isolation/launcher.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <format>
#include <string>
#include <utility>
#include <vector>

#include "support/file.h"

// The sanitizers intercept `clone`, and handle it as a fork.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the C library names it.
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace weft::compiler {
namespace {

constexpr int library_descriptor = compiler_socket_descriptor + 1;
constexpr size_t clone_stack_bytes = 64 << 10;

/// What a compiler process is started from, captured when the library is loaded. The open descriptor keeps the file
/// available after it has been deleted or replaced.
struct ExecutableImage {
  std::filesystem::path library_path;
  CheckedDescriptor library;
  std::string loader_path;
  std::vector<std::string> environment;
};

std::filesystem::path find_mapped_file(const void* address) {
  Dl_info info{};
  std::error_code ignored;
  return dladdr(address, &info) != 0 ? std::filesystem::absolute(info.dli_fname, ignored) : "";
}

const ExecutableImage* capture_image() noexcept try {
  const std::filesystem::path path = find_mapped_file(&clone_stack_bytes);
  std::vector<std::string> environment;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const std::string& text = environment.emplace_back(*variable);
    // Valgrind terminates a program that calls clone with CLONE_VM for anything but a thread or vfork.
    if (text.starts_with("LD_PRELOAD=") && text.contains("vgpreload_core")) return nullptr;
  }
  return new ExecutableImage{path, CheckedDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)),
                             find_mapped_file(reinterpret_cast<void*>(_r_debug.r_ldbase)), std::move(environment)};
} catch (const std::bad_alloc&) {
  return nullptr;
}

const ExecutableImage* const executable_image = capture_image();

struct MonitorParameters {
  pid_t application;
  int socket, library;
  const char* loader_path;
  const char* const* arguments;
  const char* const* environment;
  void* compiler_stack;
};

// The next two functions run on the thread-local storage of the thread in `run_compiler_process`. They make raw system
// calls, which take no lock and which no preloaded library intercepts.

int execute_compiler(void* argument) {
  const auto& parameters = *static_cast<const MonitorParameters*>(argument);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  syscall(SYS_execve, parameters.loader_path, parameters.arguments, parameters.environment);
  return 1;
}

int monitor_compiler(void* argument) {
  const auto& parameters = *static_cast<const MonitorParameters*>(argument);
  syscall(SYS_prctl, PR_SET_NAME, "weft-monitor");
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGTERM);
  if (syscall(SYS_getppid) != parameters.application) return 0;
  syscall(SYS_setpgid, 0, 0);  // The terminal's signals are for the application.

  const long socket = syscall(SYS_fcntl, parameters.socket, F_DUPFD, library_descriptor + 1);
  const long library = syscall(SYS_fcntl, parameters.library, F_DUPFD, library_descriptor + 1);
  if (syscall(SYS_dup3, socket, compiler_socket_descriptor, 0) < 0) return 0;
  if (syscall(SYS_dup3, library, library_descriptor, 0) < 0) return 0;
  closefrom(library_descriptor + 1);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    syscall(SYS_close, stream);
    syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
  }

  // The kernel's struct sigaction. The application may ignore SIGCHLD, and a stopped compiler has not ended.
  const std::array<uint64_t, 4> default_action{0, SA_NOCLDSTOP};
  const uint64_t signals = 1U << (SIGCHLD - 1) | 1U << (SIGTERM - 1);
  syscall(SYS_rt_sigaction, SIGCHLD, &default_action, nullptr, sizeof signals);
  struct {
    pollfd signal, socket;
  } events{{static_cast<int>(syscall(SYS_signalfd4, -1, &signals, sizeof signals, O_CLOEXEC)), POLLIN},
           {compiler_socket_descriptor, POLLRDHUP}};
  if (events.signal.fd < 0) return 0;
  const pid_t compiler =
      __clone(execute_compiler, parameters.compiler_stack, CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
  if (compiler < 0) return 0;
  syscall(SYS_ppoll, &events, 2, nullptr, nullptr, 0);
  syscall(SYS_kill, compiler, SIGKILL);
  int status = 0;
  syscall(SYS_wait4, compiler, &status, 0, nullptr);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/// -1 if the application has closed the descriptor, and the file at the library's path is no longer the same.
int open_library(const ExecutableImage& image) {
  if (const int held = image.library.get(); held >= 0) return fcntl(held, F_DUPFD_CLOEXEC, 0);
  const int reopened = open(image.library_path.c_str(), O_RDONLY | O_CLOEXEC);
  if (reopened < 0 || image.library.is_same_file(reopened)) return reopened;
  close(reopened);
  return -1;
}

}  // namespace

CheckedDescriptor::CheckedDescriptor(int descriptor) : descriptor_(descriptor) {
  if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
    descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(descriptor);
  }
  if (descriptor_ >= 0) fstat(descriptor_, &status_);
}

bool CheckedDescriptor::is_same_file(int descriptor) const {
  struct stat status{};
  return descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_dev == status_.st_dev &&
         status.st_ino == status_.st_ino;
}

void CheckedDescriptor::close() {
  if (get() >= 0) ::close(descriptor_);
  descriptor_ = -1;
}

int run_compiler_process(int socket, const std::function<void()>& on_started) {
  // The dynamic loader runs the library, which then needs no execute permission.
  const std::string program = std::format("/proc/self/fd/{}", library_descriptor);
  const std::array<const char*, 3> arguments{"weft-compiler", program.c_str(), nullptr};
  std::vector<const char*> environment;
  std::vector<std::byte> stacks(2 * clone_stack_bytes);
  MonitorParameters parameters{};
  pid_t monitor = -1;
  if (executable_image != nullptr && access("/proc/self/fd", R_OK) == 0) {
    for (const std::string& variable : executable_image->environment) environment.push_back(variable.c_str());
    environment.push_back(nullptr);
    const File library(open_library(*executable_image));
    parameters = {.application = getpid(),
                  .socket = socket,
                  .library = library.descriptor(),
                  .loader_path = executable_image->loader_path.c_str(),
                  .arguments = arguments.data(),
                  .environment = environment.data(),
                  .compiler_stack = stacks.data() + clone_stack_bytes};
    sigset_t all_signals;  // The monitor inherits the application's handlers, and must run none.
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, nullptr);
    // A debugger would take a traced child with no exit signal for a thread.
    monitor = __clone(monitor_compiler, stacks.data() + stacks.size(), CLONE_VM | CLONE_UNTRACED, &parameters);
  }
  on_started();
  int status = 0;
  if (monitor > 0) TEMP_FAILURE_RETRY(waitpid(monitor, &status, __WCLONE));
  return WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace weft::compiler
