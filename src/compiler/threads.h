#pragma once

#include <functional>

namespace weft::compiler {

struct CompilerJob;

/// Runs `job` on a compiler thread, which has a large stack, and waits for it. All use of LLVM goes through
/// this or `run_in_background`. Rethrows what the job throws; a fatal error in LLVM becomes a `weft::Error`.
void run_on_compiler_thread(const std::function<void()>& job);

/// Queues `job` for a compiler thread. `done` runs afterwards, with false if the job threw or met a fatal error.
/// Neither runs in a forked child.
///
/// A job that meets a fatal error or runs out of memory is not unwound, so it may take a lock only in `done` or in a
/// `NonLlvmSection`.
void run_in_background(std::function<void()> job, std::function<void(bool succeeded)> done);

/// Marks a part of a job that does not use LLVM: `fork` does not wait for it, and a failed allocation throws.
/// Does nothing on other threads.
class NonLlvmSection {
 public:
  NonLlvmSection();
  NonLlvmSection(const NonLlvmSection&) = delete;
  NonLlvmSection& operator=(const NonLlvmSection&) = delete;
  ~NonLlvmSection();

 private:
  CompilerJob* const job_;
};

}  // namespace weft::compiler
