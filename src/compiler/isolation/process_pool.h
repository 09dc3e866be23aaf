#pragma once

#include <memory>

namespace weft::compiler {

struct CompilerProcess;

/// Whether `exit` has killed the compiler processes. No new one starts afterwards.
bool is_application_exiting();

/// Exclusive use of a compiler process. The destructor kills the process unless `release` has been called.
class ProcessLease {
 public:
  /// Takes an idle process if `may_reuse`, and otherwise starts one. If that fails, so does every use of the socket.
  explicit ProcessLease(bool may_reuse);
  ProcessLease(const ProcessLease&) = delete;
  ProcessLease& operator=(const ProcessLease&) = delete;
  ~ProcessLease();

  int get_socket() const;
  bool is_reused() const { return is_reused_; }
  /// Returns the process to the pool.
  void release();
  /// Kills the process unless it has ended, and returns the signal that terminated it, or 0.
  int terminate();

 private:
  std::shared_ptr<CompilerProcess> process_;
  bool is_reused_ = false;
};

}  // namespace weft::compiler
