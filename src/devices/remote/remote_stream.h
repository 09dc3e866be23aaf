#pragma once

#include "devices/remote/remote_memory.h"

namespace weft::remote {

class RemoteKernel final : public DeviceKernel {
 public:
  RemoteKernel(const compiler::KernelInfo& info, uint64_t program, size_t index, KernelLimits limits)
      : DeviceKernel(info), program(program), index(index), limits_(limits) {}

  uint64_t work_group_size_limit() const override { return limits_.work_group_size; }
  uint32_t sub_group_size() const override { return limits_.sub_group_size; }
  compiler::Size3 choose_local_size(const compiler::NDRange& range, const Device& device) const override;

  const uint64_t program;
  const size_t index;

 private:
  const KernelLimits limits_;
};

class RemoteStream final : public Stream {
 public:
  RemoteStream(RemoteMemory& memory, const Context& context) : memory_(memory), owner_(as_address(&context)) {}

  std::optional<std::chrono::nanoseconds> estimate(const Command& command) override;
  void prepare(const Command& /*command*/) override {}
  void run(const Command& command) override;
  bool asynchronous() const override { return true; }
  std::shared_ptr<Fence> fence() override;
  void hand_over() override { memory_.line().link.send_off(); }

 private:
  void send(const Command& command);
  void run(const Launch& launch);
  void run(const Copy& copy);

  RemoteMemory& memory_;
  const uint64_t owner_;
  std::mutex mutex_;
  std::shared_ptr<Fence> last_fence_;  // Null if a command has been sent since.
};

}  // namespace weft::remote
