#include "compiler/isolation/process_pool.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>
#include <vector>

#include "compiler/isolation/launcher.h"
#include "support/thread.h"

namespace weft::compiler {

struct CompilerProcess : std::enable_shared_from_this<CompilerProcess> {
  explicit CompilerProcess(std::array<int, 2> sockets) : socket(sockets[0]), child_socket(sockets[1]) {}

  CheckedDescriptor socket, child_socket;
  bool is_idle = false, is_reaped = false;
  int exit_signal = SIGKILL;
};

namespace {

constexpr size_t reaper_stack_bytes = 1 << 20;
/// A killed process ends much sooner, unless it is in an uninterruptible system call.
constexpr std::chrono::seconds reap_timeout{1};

struct ProcessPool {
  const pid_t owner = getpid();
  std::mutex mutex;  // For the members below, and those of the processes.
  std::condition_variable process_reaped;
  std::vector<std::shared_ptr<CompilerProcess>> processes;  // Those that have not been reaped.
  std::atomic<bool> is_exiting = false;
};

std::atomic<ProcessPool*> process_pool = nullptr;

void reset_pool_after_fork() {
  for (const auto& process : process_pool.exchange(new ProcessPool)->processes) {
    process->socket.close();
    process->child_socket.close();
  }
}

ProcessPool& get_process_pool() {
  [[maybe_unused]] static const int registration = [] {
    process_pool = new ProcessPool;
    return pthread_atfork([] { process_pool.load()->mutex.lock(); }, [] { process_pool.load()->mutex.unlock(); },
                          reset_pool_after_fork);
  }();
  return *process_pool;
}

/// The body of the thread that is the parent of one process.
void* run_and_reap(void* argument) {
  pthread_setname_np(pthread_self(), "weft-reaper");
  ProcessPool& pool = get_process_pool();
  const auto process = static_cast<CompilerProcess*>(argument)->shared_from_this();
  const auto close_child_socket = [&] {
    const std::scoped_lock lock(pool.mutex);
    process->child_socket.close();
  };
  int exit_signal = 0;
  try {
    exit_signal = run_compiler_process(process->child_socket.get(), close_child_socket);
  } catch (const std::bad_alloc&) {
    close_child_socket();
  }
  const std::scoped_lock lock(pool.mutex);
  process->exit_signal = exit_signal;
  process->is_reaped = true;
  std::erase(pool.processes, process);
  pool.process_reaped.notify_all();
  return nullptr;
}

/// Runs after the application's exit handlers. Orphans would stay as zombies under a PID 1 that does not reap.
[[gnu::destructor]] void terminate_processes_at_exit() {
  ProcessPool* pool = process_pool;
  if (pool == nullptr || pool->owner != getpid()) return;
  std::unique_lock lock(pool->mutex);
  pool->is_exiting = true;
  for (const auto& process : pool->processes) shutdown(process->socket.get(), SHUT_RDWR);
  pool->process_reaped.wait_for(lock, reap_timeout, [&] { return pool->processes.empty(); });
}

}  // namespace

bool is_application_exiting() { return get_process_pool().is_exiting; }

ProcessLease::ProcessLease(bool may_reuse) {
  // The user could control an unprivileged child, and a setuid or setcap process would run the code that it returns.
  if (getauxval(AT_SECURE) != 0) return;
  ProcessPool& pool = get_process_pool();
  const std::scoped_lock lock(pool.mutex);
  const auto idle = std::ranges::find_if(pool.processes, &CompilerProcess::is_idle);
  if (may_reuse && idle != pool.processes.end()) {
    process_ = *idle;
    process_->is_idle = false;
    is_reused_ = true;
    return;
  }
  std::array<int, 2> sockets{};
  if (pool.is_exiting || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) return;
  process_ = pool.processes.emplace_back(std::make_shared<CompilerProcess>(sockets));
  if (start_thread(reaper_stack_bytes, run_and_reap, process_.get())) return;
  pool.processes.pop_back();
  process_ = nullptr;
}

ProcessLease::~ProcessLease() { terminate(); }

int ProcessLease::get_socket() const { return process_ ? process_->socket.get() : -1; }

void ProcessLease::release() {
  const std::scoped_lock lock(get_process_pool().mutex);
  std::exchange(process_, nullptr)->is_idle = true;
}

int ProcessLease::terminate() {
  if (!process_) return 0;
  ProcessPool& pool = get_process_pool();
  std::unique_lock lock(pool.mutex);
  shutdown(get_socket(), SHUT_RDWR);
  pool.process_reaped.wait_for(lock, reap_timeout, [&] { return process_->is_reaped; });
  return std::exchange(process_, nullptr)->exit_signal;
}

}  // namespace weft::compiler
