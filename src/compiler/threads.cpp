#include "compiler/threads.h"

#include <CL/cl.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Threading.h>
#include <pthread.h>

#include <array>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csetjmp>
#include <cstdio>
#include <deque>
#include <exception>
#include <future>
#include <mutex>
#include <new>
#include <utility>

#include "support/error.h"
#include "support/journal.h"
#include "support/log.h"
#include "support/thread.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __real_exit(int status);
extern "C" [[noreturn]] void __real_abort();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace weft::compiler {

struct CompilerJob {
  std::function<void()> work;
  std::function<void(std::exception_ptr)> finish;
  bool background = false;
  std::jmp_buf recovery_point{};
  std::array<char, 1024> fatal_error{};  // Not a string, as the error may be a failed allocation.
};

namespace {

constexpr size_t stack_bytes = size_t{256} << 20;  // Address space; only the pages that are touched cost memory.
constexpr std::chrono::seconds idle_lifetime{2};

using Job = CompilerJob;

/// Threads start when a job finds none idle, and end when they have been idle for a while.
class Pool {
 public:
  void submit(Job job);

  /// Waits for the running jobs and holds back the others, so that a forked child finds none of LLVM's locks taken.
  void pause();
  void resume();

  /// Between these calls, `pause` does not wait for the calling thread's job.
  void enter_non_llvm_section();
  void leave_non_llvm_section();

 private:
  size_t startable() const;
  bool provide_thread();
  void serve();
  void retire(Job& job, std::exception_ptr error);

  std::mutex mutex_;
  std::condition_variable work_arrived_, job_ended_;
  std::deque<Job> foreground_, background_;
  size_t idle_ = 0, running_ = 0, running_background_ = 0, non_llvm_count_ = 0;
  const size_t background_limit_ = llvm::hardware_concurrency().compute_thread_count();
  bool paused_ = false;
};

thread_local Job* current_job = nullptr;
Pool* the_pool = nullptr;

/// LLVM's frames can be neither returned to nor unwound, so the job's stack is discarded.
[[noreturn]] void on_fatal_error(void*, const char* reason, bool) {
  Job* job = std::exchange(current_job, nullptr);
  if (job == nullptr) fail(CL_OUT_OF_RESOURCES, "the compiler failed: ", reason);
  std::snprintf(job->fatal_error.data(), job->fatal_error.size(), "the compiler failed: %s", reason);
  std::longjmp(job->recovery_point, 1);
}

/// Returns false after a fatal error.
bool run_recoverably(Job& job) {
  if (setjmp(job.recovery_point) != 0) return false;
  current_job = &job;
  job.work();
  return true;
}

/// Other threads use only LLVM's strings and vectors, which hold nothing when they fail to grow.
[[noreturn]] void on_no_memory() {
  if (current_job == nullptr) throw std::bad_alloc();
  on_fatal_error(nullptr, "out of memory", false);
}

Pool& pool() {
  [[maybe_unused]] static const bool started = [] {
    the_pool = new Pool;
    llvm::install_fatal_error_handler(on_fatal_error);
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { on_no_memory(); });
    std::set_new_handler(on_no_memory);
    pthread_atfork([] { the_pool->pause(); }, [] { the_pool->resume(); }, [] { the_pool = new Pool; });
    return true;
  }();
  return *the_pool;
}

std::exception_ptr failure(const std::string& sentence) {
  return std::make_exception_ptr(Error(CL_OUT_OF_RESOURCES, sentence));
}

void log_failure(const std::exception& cause) noexcept try {
  log("a background compilation failed: ", cause.what());
} catch (const std::bad_alloc&) {
}

size_t Pool::startable() const {
  if (paused_) return 0;
  return foreground_.size() + std::min(background_.size(), background_limit_ - running_background_);
}

bool Pool::provide_thread() {
  if (startable() <= idle_) return true;
  const auto entry = [](void* self) -> void* {
    static_cast<Pool*>(self)->serve();
    return nullptr;
  };
  const bool started = start_thread(stack_bytes, entry, this);
  idle_ += started ? 1 : 0;
  return started;
}

void Pool::submit(Job job) {
  std::unique_lock lock(mutex_);
  job_ended_.wait(lock, [&] { return !paused_ || job.background; });
  std::deque<Job>& queue = job.background ? background_ : foreground_;
  queue.push_back(std::move(job));
  if (provide_thread() || idle_ + running_ > 0) {
    lock.unlock();
    work_arrived_.notify_one();
    return;
  }
  const Job refused = std::move(queue.back());
  queue.pop_back();
  lock.unlock();
  refused.finish(failure("the system refused to start a compiler thread"));
}

void Pool::serve() {
  pthread_setname_np(pthread_self(), "weft-compiler");
  std::fesetenv(FE_DFL_ENV);
  std::unique_lock lock(mutex_);
  while (work_arrived_.wait_for(lock, idle_lifetime, [&] { return startable() > 0; })) {
    std::deque<Job>& queue = foreground_.empty() ? background_ : foreground_;
    Job job = std::move(queue.front());
    queue.pop_front();
    --idle_;
    ++running_;
    running_background_ += job.background ? 1 : 0;
    lock.unlock();

    std::exception_ptr error;
    bool is_thread_usable = true;
    try {
      is_thread_usable = run_recoverably(job);
      if (!is_thread_usable) throw Error(CL_OUT_OF_RESOURCES, job.fatal_error.data());
    } catch (...) {
      error = std::current_exception();
    }
    current_job = nullptr;
    if (job.background) job.finish(error);
    job.work = nullptr;
    if (job.background) job.finish = nullptr;
    if (!is_thread_usable) {
      // Ending the thread frees its stack and LLVM's thread-local state, which may be inconsistent.
      retire(job, error);
      lock.lock();
      provide_thread();
      return work_arrived_.notify_one();
    }

    // A waiting caller wakes only once this thread counts as idle, so that its next job starts no second thread.
    lock.lock();
    ++idle_;
    lock.unlock();
    retire(job, error);
    lock.lock();
  }
  --idle_;
}

void Pool::retire(Job& job, std::exception_ptr error) {
  if (job.finish) job.finish(std::move(error));
  const std::lock_guard lock(mutex_);
  --running_;
  running_background_ -= job.background ? 1 : 0;
  job_ended_.notify_all();
}

void Pool::enter_non_llvm_section() {
  const std::lock_guard lock(mutex_);
  ++non_llvm_count_;
  job_ended_.notify_all();
}

void Pool::leave_non_llvm_section() {
  std::unique_lock lock(mutex_);
  job_ended_.wait(lock, [&] { return !paused_; });
  --non_llvm_count_;
}

void Pool::pause() {
  std::unique_lock lock(mutex_);
  paused_ = true;
  job_ended_.wait(lock, [&] { return running_ == non_llvm_count_; });
  lock.release();
}

void Pool::resume() {
  const std::lock_guard lock(mutex_, std::adopt_lock);
  paused_ = false;
  while (startable() > idle_ && provide_thread()) {
  }
  work_arrived_.notify_all();
  job_ended_.notify_all();
}

}  // namespace

void run_on_compiler_thread(const std::function<void()>& job) {
  if (current_job != nullptr) return job();
  const TimedSpan span("wait");
  auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  pool().submit({std::cref(job), [outcome](std::exception_ptr error) { outcome->set_value(std::move(error)); }});
  if (const std::exception_ptr error = outcome->get_future().get()) std::rethrow_exception(error);
}

void run_in_background(std::function<void()> job, std::function<void(bool succeeded)> done) {
  const auto finish = [done = std::move(done)](const std::exception_ptr& error) {
    try {
      if (done) done(error == nullptr);
      if (error) std::rethrow_exception(error);
    } catch (const std::exception& cause) {
      log_failure(cause);
    }
  };
  pool().submit({std::move(job), finish, true});
}

NonLlvmSection::NonLlvmSection() : job_(std::exchange(current_job, nullptr)) {
  if (job_ != nullptr) the_pool->enter_non_llvm_section();
}

NonLlvmSection::~NonLlvmSection() {
  if (job_ != nullptr) the_pool->leave_non_llvm_section();
  current_job = job_;
}

// LLVM ends the process on some paths that bypass its error handlers. The linker sends those calls here; see --wrap in
// CMakeLists.txt.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __wrap_exit(int status) {
  if (current_job == nullptr) __real_exit(status);
  on_fatal_error(nullptr, "it called exit", false);
}

extern "C" [[noreturn]] void __wrap_abort() {
  if (current_job == nullptr) __real_abort();
  on_fatal_error(nullptr, "it called abort", false);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace weft::compiler
