#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "abi/enqueue.h"
#include "devices/cpu/cpu_program.h"
#include "devices/cpu/device_enqueue_graph.h"
#include "devices/cpu/launch/crew.h"
#include "runtime/bound_launch.h"

namespace weft::cpu {

/// The host's half of device-side enqueue, for one launch. Blocks run after the kernel that enqueued them, one at a
/// time and each on the whole crew, which every enqueue flag allows.
class DeviceEnqueue {
 public:
  DeviceEnqueue(CpuProgram& program, cl_command_queue default_queue, uint64_t local_bytes, Crew& crew)
      : program_(program), default_queue_(default_queue), local_bytes_(local_bytes), crew_(crew) {}

  /// Runs the launch and all that descends from it. Throws weft::Error.
  void run(CpuKernel& kernel, const BoundLaunch& launch);

 private:
  int64_t answer(WeftRequestKind kind, const WeftRequest& request);
  int32_t enqueue(WeftRequestKind kind, const WeftRequest& request);
  std::function<int32_t()> bind_block(const WeftRequest& request);
  CpuKernel& block_of(const WeftRequest& request);
  compiler::NDRange range_of(const WeftRequest& request);

  CpuProgram& program_;
  const cl_command_queue default_queue_;
  const uint64_t local_bytes_;
  Crew& crew_;
  BoundLaunch parent_;
  std::unordered_map<uint64_t, CpuKernel*> blocks_;  // By number, once asked for.
  std::mutex mutex_;                                 // Between the work-groups of the kernel that is running.
  CommandGraph graph_;
};

}  // namespace weft::cpu
