#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "compiler/cpu_variant.h"
#include "devices/cpu/launch/crew.h"
#include "runtime/bound_launch.h"

namespace weft {
class VariantSet;
}

namespace weft::cpu {

inline constexpr uint64_t max_work_group_size = compiler::cpu_max_work_group_size;
inline constexpr std::array<uint32_t, 5> sub_group_sizes{4, 8, 16, 32, 64};

/// The size of all of a work-group's sub-groups but the last. The same for every launch.
uint32_t sub_group_size(const compiler::KernelInfo& kernel);

/// CL_KERNEL_WORK_GROUP_SIZE
uint64_t work_group_size_limit(const compiler::KernelInfo& kernel);

/// The local size for a launch that names none. It divides the global size.
compiler::Size3 choose_local_size(const compiler::KernelInfo& kernel, const compiler::NDRange& range, unsigned threads);

/// Runs one kernel of a program: picks or compiles the variant that fits each launch. Thread-safe.
class KernelRunner {
 public:
  KernelRunner(std::shared_ptr<const compiler::Module> module, const compiler::KernelInfo& kernel);

  /// Compiles a general variant in the background, unless a launch follows at once.
  void anticipate(unsigned threads);

  /// Starts to compile what a queued launch will need, without waiting.
  void prepare(const BoundLaunch& launch, const Crew& crew);

  /// How long the launch should take on one thread. Empty where only a worker may run it: it has not been compiled
  /// or timed yet, it may wait for other work, or it needs a large stack.
  std::optional<std::chrono::nanoseconds> estimate(const BoundLaunch& launch) const;

  /// Runs every work-group, under the kernel's floating-point mode. Throws weft::Error.
  void run(const BoundLaunch& launch, Crew& crew);

 private:
  std::shared_ptr<VariantSet> variants_;
};

}  // namespace weft::cpu
