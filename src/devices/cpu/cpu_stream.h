#pragma once

#include "devices/cpu/launch/crew.h"
#include "runtime/command.h"

namespace weft::cpu {

/// Does each command on the calling thread, with the crew's help where it is large.
class CpuStream final : public Stream {
 public:
  CpuStream(Context& context, Device& device, Crew& crew)
      : context_(context), device_(device), memory_(*device.memory()), crew_(crew) {}

  std::optional<std::chrono::nanoseconds> estimate(const Command& command) override;
  void prepare(const Command& command) override;
  void run(const Command& command) override;

 private:
  void run(const Launch& launch);
  void run(const NativeCall& call);

  Context& context_;
  Device& device_;
  Memory& memory_;
  Crew& crew_;
};

}  // namespace weft::cpu
