#include "devices/cpu/cpu_stream.h"

#include <cstring>

#include "devices/cpu/cpu_program.h"
#include "devices/cpu/device_enqueue.h"
#include "runtime/context.h"
#include "runtime/print_buffer.h"
#include "runtime/queue.h"

namespace weft::cpu {
namespace {

using std::chrono::nanoseconds;

CpuKernel& kernel_of(const Launch& launch) { return static_cast<CpuKernel&>(*launch.kernel); }

/// At about 10 bytes a nanosecond, and a little for each row.
nanoseconds transfer_time(const compiler::Size3& region) {
  return nanoseconds(region[1] * region[2] * (region[0] / 10 + 4));
}

BoundLaunch bind(const Launch& launch, const BoundArguments& arguments) {
  BoundLaunch bound = arguments.launch(launch.range);
  bound.program_globals = kernel_of(launch).program().globals();
  bound.share = launch.share;
  return bound;
}

}  // namespace

std::optional<nanoseconds> CpuStream::estimate(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    CpuKernel& kernel = kernel_of(*launch);
    // Printing blocks while standard output is locked or its pipe is full.
    if (!kernel.program().initialised() || kernel.info().enqueues || kernel.info().uses_printf) return {};
    return kernel.runner().estimate(bind(*launch, BoundArguments(*launch->arguments, memory_)));
  }
  if (const auto* copy = std::get_if<Copy>(&command)) return transfer_time(copy->region);
  if (const auto* fill = std::get_if<Fill>(&command)) return transfer_time(fill->region);
  if (std::holds_alternative<NativeCall>(command)) return {};

  nanoseconds total(0);
  if (const auto* replay = std::get_if<Replay>(&command)) {
    for (const Command& each : replay->recording->commands) {
      const std::optional<nanoseconds> time = estimate(each);
      if (!time) return {};
      total += *time;
    }
  }
  return total;
}

void CpuStream::prepare(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command); launch && !checking()) {
    kernel_of(*launch).runner().prepare(bind(*launch, BoundArguments(*launch->arguments, memory_)), crew_);
  }
}

void CpuStream::run(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    run(*launch);
  } else if (const auto* copy = std::get_if<Copy>(&command)) {
    copy_rows(copy->to.rows_in(memory_), copy->from.rows_in(memory_), copy->region, crew_.size());
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    fill_rows(fill->to.rows_in(memory_), fill->pattern(), fill->region, crew_.size());
  } else if (const auto* call = std::get_if<NativeCall>(&command)) {
    run(*call);
  } else if (const auto* replay = std::get_if<Replay>(&command)) {
    for (const Command& each : replay->recording->commands) run(each);
  }
}

void CpuStream::run(const Launch& launch) {
  CpuKernel& kernel = kernel_of(launch);
  kernel.program().initialise(crew_);
  const BoundArguments arguments(*launch.arguments, memory_);
  BoundLaunch bound = bind(launch, arguments);
  std::optional<PrintBuffer> printed;
  if (kernel.info().uses_printf || kernel.info().enqueues) bound.printf_buffer = printed.emplace().address();
  if (kernel.info().enqueues) {
    const Ref<Queue> queue = context_.default_device_queue(device_);
    DeviceEnqueue(kernel.program(), queue ? queue->handle() : nullptr, device_.traits().local_bytes, crew_)
        .run(kernel, bound);
  } else if (checking()) {
    kernel.checked_runner().run(*kernel.program().module(), *launch.arguments, bound, crew_);
  } else {
    kernel.runner().run(bound, crew_);
  }
}

void CpuStream::run(const NativeCall& call) {
  std::vector<std::byte> block = call.block;
  for (const NativeCall::Buffer& buffer : call.buffers) {
    const uint64_t address = buffer.object->address_in(memory_);
    std::memcpy(&block[buffer.offset], &address, sizeof address);
  }
  call.function(block.empty() ? nullptr : block.data());
}

}  // namespace weft::cpu
