#pragma once

#include <string_view>

#include "runtime/arguments.h"
#include "runtime/program.h"

namespace weft {

class Kernel : public ObjectOf<cl_kernel, Tag::kernel> {
 public:
  Kernel(Program& program, std::string_view name);
  /// A clone, with the same arguments.
  explicit Kernel(const Kernel& other);
  ~Kernel() { program_->detach_kernel(); }

  Program& program() const { return *program_; }
  Context& context() const { return program_->context(); }
  const compiler::KernelInfo& info() const { return arguments_->info(); }
  const Arguments& arguments() const { return *arguments_; }

  /// Launches that were enqueued before do not see the change.
  Arguments& arguments_to_change() {
    if (!is_anticipated_) anticipate();
    if (arguments_->shared()) arguments_ = make<Arguments>(*arguments_);
    return *arguments_;
  }

 private:
  void anticipate();

  const Ref<Program> program_;
  Ref<Arguments> arguments_;
  bool is_anticipated_ = false;
};

/// The names of a program's kernels. Throws CL_INVALID_PROGRAM_EXECUTABLE unless it has been built.
std::vector<std::string> kernel_names(const Program& program);

}  // namespace weft
