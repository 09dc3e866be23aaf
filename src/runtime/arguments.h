// A kernel's arguments, from clSetKernelArg to the block that a device passes to the kernel.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "runtime/bound_launch.h"
#include "runtime/memory_object.h"

namespace weft {

/// One kernel of a program, on each device that the program was built for.
struct KernelCode {
  struct OnDevice {
    const Device* device;
    std::shared_ptr<const compiler::Module> module;
    std::shared_ptr<Executable> executable;
    DeviceKernel* kernel;
  };

  Ref<Context> context;
  std::vector<OnDevice> devices;  // Never empty.

  const compiler::KernelInfo& info() const { return devices[0].kernel->info(); }

  /// Null unless it was built for this device, or for one that this device is a part of.
  DeviceKernel* on(const Device& device) const;
};

/// The shared memory that clSetKernelExecInfo lets a kernel reach through pointers that are not its arguments.
struct IndirectAccess {
  std::vector<std::byte> svm_pointers, usm_pointers;
  std::set<cl_unified_shared_memory_type_intel> usm_types;  // It may reach every allocation of these types.
};

/// The values given so far. Launches share them with the kernel, which makes a copy before it changes shared ones.
/// They hold no reference to a memory object: a launch does, through HeldArguments.
class Arguments {
 public:
  struct Slot {
    MemoryObject* object = nullptr;
    uint64_t serial = 0;  // Of the object when it was given.
    bool set = false;
  };

  explicit Arguments(std::shared_ptr<const KernelCode> code);
  Arguments(const Arguments& other);

  void retain() const { references_.fetch_add(1, std::memory_order_relaxed); }
  bool release() const { return references_.fetch_sub(1, std::memory_order_acq_rel) == 1; }
  bool shared() const { return references_.load(std::memory_order_acquire) > 1; }

  const KernelCode& code() const { return *code_; }
  const compiler::KernelInfo& info() const { return info_; }
  std::span<const Slot> slots() const { return slots_; }

  /// The argument block, but with the sizes of local arguments, and nothing for memory objects.
  std::span<const std::byte> block() const { return block_; }
  uint64_t word(size_t index) const;

  void set_bytes(size_t index, const void* bytes);
  /// A pointer, a sampler's bits, a device queue or the size of a local argument.
  void set_word(size_t index, uint64_t word);
  void set_object(size_t index, MemoryObject& object);

  /// Null if none has been set.
  const IndirectAccess* get_indirect_access() const { return indirect_access_.get(); }
  void set_indirect_access(IndirectAccess access) {
    indirect_access_ = std::make_shared<IndirectAccess>(std::move(access));
  }

  /// Of the local arguments, each rounded up to its alignment.
  uint64_t dynamic_local_bytes() const;

  /// Throws CL_INVALID_KERNEL_ARGS if a memory object has been freed, or unless `may_be_unset`, if one is not set.
  void check(bool may_be_unset = false) const;

 private:
  mutable std::atomic<uint32_t> references_{1};
  const std::shared_ptr<const KernelCode> code_;
  const compiler::KernelInfo& info_;
  std::vector<std::byte> block_;
  std::vector<Slot> slots_;
  std::shared_ptr<const IndirectAccess> indirect_access_;
};

/// Keeps checked arguments, and the memory objects among them, alive and unchanged.
class HeldArguments {
 public:
  explicit HeldArguments(const Arguments& arguments);
  HeldArguments(const HeldArguments& other) : HeldArguments(*other) {}
  HeldArguments(HeldArguments&&) noexcept = default;
  HeldArguments& operator=(HeldArguments other) noexcept {
    std::swap(arguments_, other.arguments_);
    return *this;
  }
  ~HeldArguments();

  const Arguments& operator*() const { return *arguments_; }
  const Arguments* operator->() const { return arguments_.get(); }

 private:
  Ref<const Arguments> arguments_;
};

/// Arguments with their memory objects turned into addresses in one memory. Common ones need no heap.
class BoundArguments {
 public:
  BoundArguments(const Arguments& arguments, Memory& memory);
  BoundArguments(const BoundArguments&) = delete;
  BoundArguments& operator=(const BoundArguments&) = delete;

  /// Refers to this object. The device adds its own addresses.
  BoundLaunch launch(const compiler::NDRange& range) const {
    return {.range = range, .block = block_, .extents = extents_, .dynamic_local_bytes = local_bytes_};
  }

 private:
  alignas(allocation_alignment) std::array<std::byte, 1024> room_;
  std::vector<std::byte> overflow_;
  std::span<std::byte> block_;
  std::span<Extent> extents_;
  uint64_t local_bytes_ = 0;
};

}  // namespace weft
