// What a kind of device implements: Device, the Executable and DeviceKernel that it makes of a module, and a Stream
// for each queue.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/launch_range.h"
#include "compiler/module.h"
#include "runtime/memory.h"
#include "runtime/object.h"
#include "support/clock.h"

namespace weft {

class Context;
class Device;
struct Command;

/// What differs among devices. What does not is in `runtime/capabilities.h`.
struct DeviceTraits {
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  std::string name;
  std::string short_name;  // For WEFT_DEVICE and the log: cpu, gpu0, ...
  std::array<uint8_t, CL_UUID_SIZE_KHR> uuid{};
  uint32_t vendor_id = 0;
  uint32_t compute_units = 1;
  uint32_t megahertz = 0;
  uint32_t vector_bytes = 4;  // Of a register that one work-item could fill.
  bool fast_fma = false;

  uint64_t max_work_group_size = 1;
  compiler::Size3 max_local_size{1, 1, 1};
  std::vector<size_t> sub_group_sizes;  // Ascending.
  uint32_t work_group_multiple = 1;

  uint64_t global_bytes = 0;
  uint64_t max_allocation_bytes = 0;
  uint64_t cache_bytes = 0;
  uint32_t cache_line_bytes = 64;
  uint64_t local_bytes = 0;
  bool dedicated_local_memory = false;
  uint64_t constant_bytes = 0;
  uint64_t parameter_bytes = 4096;

  cl_device_svm_capabilities svm = 0;
  bool reaches_host = true;  // False on another machine, where no pointer of the application's means anything.
  bool native_kernels = false;
  bool pipes_and_enqueue = false;  // Pipes and device-side enqueue.
  bool partitions = false;
  cl_device_affinity_domain affinity_domains = 0;
};

/// One kernel of an executable.
class DeviceKernel {
 public:
  explicit DeviceKernel(const compiler::KernelInfo& info) : info_(info) {}
  virtual ~DeviceKernel() = default;

  const compiler::KernelInfo& info() const { return info_; }

  virtual uint64_t work_group_size_limit() const = 0;
  virtual uint32_t sub_group_size() const = 0;

  /// The program has begun to set the kernel's arguments: a chance to start compiling. Never blocks.
  virtual void anticipate(const Device& /*device*/) {}

  /// The local size for a launch that names none. It divides the global size.
  virtual compiler::Size3 choose_local_size(const compiler::NDRange& range, const Device& device) const = 0;

 private:
  const compiler::KernelInfo& info_;
};

/// A built program on one device, with its program-scope variables. Thread-safe.
class Executable {
 public:
  virtual ~Executable() = default;

  /// By its place among the module's kernels. It lives as long as the executable.
  virtual DeviceKernel& kernel(size_t index) = 0;
};

/// A point in an asynchronous stream.
class Fence {
 public:
  virtual ~Fence() = default;

  /// Sleeps until the stream gets here, and returns when that was, by `now()`. Several threads may wait. Throws
  /// weft::Error if a command before the fence failed.
  virtual uint64_t wait() = 0;
};

/// Carries out one queue's commands. An out-of-order queue calls it from several threads at once.
///
/// It gets Copy, Fill, Launch, NativeCall and Replay, once the bytes that they use are in the device's memory. The
/// runtime deals with the other commands itself.
class Stream {
 public:
  virtual ~Stream() = default;

  /// How long `run` would hold the calling thread. Empty if no thread of the application's may be lent to it.
  virtual std::optional<std::chrono::nanoseconds> estimate(const Command& command) = 0;

  /// The command has to wait its turn: a chance to start compiling. Never blocks.
  virtual void prepare(const Command& command) = 0;

  /// Does the command; or, in an asynchronous stream, starts it behind those started before. The command lives until
  /// a later fence is reached. Throws weft::Error.
  virtual void run(const Command& command) = 0;

  virtual bool asynchronous() const { return false; }

  /// The point after every command started so far. Asked only of an asynchronous stream.
  virtual std::shared_ptr<Fence> fence() { return nullptr; }
  /// The same, where the time that it gives matters.
  virtual std::shared_ptr<Fence> timed_fence() { return fence(); }

  /// This machine's processors are about to be busy. Returns once the commands started so far can do without them.
  virtual void hand_over() {}
};

/// A root device lives as long as the process, and does nothing costly until a context uses it.
class Device : public ObjectOf<cl_device_id, Tag::device> {
 public:
  virtual ~Device() = default;

  const DeviceTraits& traits() const { return traits_; }

  /// Where its commands find memory objects. Null for a device that stands for others, whose stream acquires
  /// storage for itself.
  virtual Memory* memory() = 0;

  /// Where SVM and USM come from in a context with this device: addresses that it and the host can both use.
  virtual Memory& shared_memory() { return host_memory(); }

  /// The context is gone: drops whatever was kept for it.
  virtual void forget(const Context& context) noexcept {
    if (Memory* own = memory()) own->forget(&context);
    shared_memory().forget(&context);
  }

  /// `context` outlives what these return.
  virtual std::shared_ptr<Executable> load(std::shared_ptr<const compiler::Module> module, Context& context) = 0;
  virtual std::unique_ptr<Stream> open_stream(Context& context) = 0;

  /// Sub-devices with these numbers of compute units, or one for each domain. Asked only where the traits allow.
  virtual std::vector<Ref<Device>> partition_by_counts(std::span<const uint32_t> /*counts*/) { return {}; }
  virtual std::vector<Ref<Device>> partition_by_domain(cl_device_affinity_domain /*domain*/) { return {}; }

  /// Where a sub-device came from.
  struct Origin {
    Ref<Device> parent;
    std::vector<cl_device_partition_property> properties;
  };
  const Origin& origin() const { return origin_; }
  void set_origin(Origin origin) { origin_ = std::move(origin); }
  Device* parent() const { return origin_.parent.get(); }

  /// Whether it is that device, or one of its sub-devices at any depth.
  bool is_within(const Device& whole) const {
    return this == &whole || (parent() != nullptr && parent()->is_within(whole));
  }

 protected:
  explicit Device(DeviceTraits traits) : traits_(std::move(traits)) {}

 private:
  const DeviceTraits traits_;
  Origin origin_;
};

}  // namespace weft
