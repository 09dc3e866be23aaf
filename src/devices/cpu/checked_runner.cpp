#include "devices/cpu/checked_runner.h"

#include "compiler/threads.h"
#include "tools/launch_check.h"

namespace weft::cpu {

void CheckedRunner::run(const compiler::Module& module, const Arguments& arguments, const BoundLaunch& launch,
                        Crew& crew) {
  if (const std::lock_guard lock(mutex_); !runner_) {
    compiler::run_on_compiler_thread([&] { code_ = add_checks(module, arguments.info(), tools::watches_memory()); });
    runner_.emplace(code_.module, code_.module->kernels[0]);
  }
  tools::LaunchCheck check(code_, arguments, launch);
  runner_->run(check.launch(), crew);
}

}  // namespace weft::cpu
