#include "devices/cpu/device_enqueue.h"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

#include "compiler/sub_group_size.h"
#include "support/error.h"
#include "support/log.h"

namespace weft::cpu {
namespace {

// OpenCL C's CLK_* results.
constexpr int32_t enqueue_failure = -101;
constexpr int32_t invalid_queue = -102;
constexpr int32_t invalid_range = -160;
constexpr int32_t queue_full = -161;

/// Stops a runaway kernel before it takes all memory. Queues otherwise grow, whatever their CL_QUEUE_SIZE.
constexpr size_t max_pending_commands = size_t{1} << 21;

/// A captured vector may need this much, and so does a local argument.
struct alignas(128) Line {
  std::byte bytes[128];
};

std::vector<Line> copy_literal(const void* literal) {
  uint32_t size = 0;
  std::memcpy(&size, literal, sizeof size);
  std::vector<Line> copy((size / sizeof(Line)) + 1);
  std::memcpy(copy.data(), literal, size);
  return copy;
}

}  // namespace

void DeviceEnqueue::run(CpuKernel& kernel, const BoundLaunch& launch) {
  bool out_of_memory = false;
  const HostCall host_call = [&](uint32_t kind, void* request) -> int64_t {
    const std::scoped_lock lock(mutex_);
    try {
      return answer(static_cast<WeftRequestKind>(kind), *static_cast<const WeftRequest*>(request));
    } catch (const std::bad_alloc&) {  // Nothing may be thrown through the kernel's frames.
      out_of_memory = true;
      return enqueue_failure;
    }
  };
  parent_ = launch;
  parent_.host_call = &host_call;
  kernel.runner().run(parent_, crew_);
  const int32_t status = graph_.run();
  require(!out_of_memory, CL_OUT_OF_HOST_MEMORY, "there was no memory for a command that the kernel enqueued");
  require(status == CL_COMPLETE, status, "a command that the kernel enqueued failed, or waited for an event that did");
}

int64_t DeviceEnqueue::answer(WeftRequestKind kind, const WeftRequest& request) {
  const CommandGraph::Command subject = graph_.find(request.event);
  switch (kind) {
    case WEFT_ENQUEUE_KERNEL:
    case WEFT_ENQUEUE_MARKER: return enqueue(kind, request);
    case WEFT_DEFAULT_QUEUE: return reinterpret_cast<int64_t>(default_queue_);
    case WEFT_BLOCK_WORK_GROUP_SIZE: return static_cast<int64_t>(block_of(request).work_group_size_limit());
    case WEFT_BLOCK_SUB_GROUP_SIZE:
    case WEFT_BLOCK_SUB_GROUP_COUNT: {
      const DeviceKernel& block = block_of(request);
      const compiler::NDRange range = request.range != nullptr ? range_of(request) : compiler::NDRange();
      const uint32_t width = compiler::get_sub_group_size(block.info(), block.sub_group_size(), range.local[0]);
      return kind == WEFT_BLOCK_SUB_GROUP_SIZE ? width : static_cast<int64_t>((range.group_size() + width - 1) / width);
    }
    case WEFT_CREATE_USER_EVENT: {
      const auto event = std::make_shared<DeviceCommand>();
      event->is_user_event = true;
      return static_cast<int64_t>(graph_.make_event(event));
    }
    case WEFT_IS_VALID_EVENT: return subject != nullptr ? 1 : 0;
    case WEFT_RETAIN_EVENT: graph_.retain(request.event); break;
    case WEFT_RELEASE_EVENT: graph_.release(request.event); break;
    case WEFT_SET_EVENT_STATUS:
      if (subject != nullptr) graph_.set_user_status(subject, request.value);
      break;
    case WEFT_CAPTURE_PROFILING:
      if (subject != nullptr && request.result != nullptr) CommandGraph::capture_times(*subject, request.result);
      break;
  }
  return 0;
}

int32_t DeviceEnqueue::enqueue(WeftRequestKind kind, const WeftRequest& request) try {
  require(request.queue != 0, invalid_queue, "the queue is null; there may be no default device queue");
  require(graph_.pending() < max_pending_commands, queue_full, "more than ", max_pending_commands, " commands wait");
  require((request.waits == nullptr) == (request.wait_count == 0), CL_INVALID_EVENT_WAIT_LIST,
          "the wait list and its length disagree");
  require(kind == WEFT_ENQUEUE_KERNEL || request.wait_count != 0, CL_INVALID_EVENT_WAIT_LIST,
          "a marker needs events to wait for");
  std::vector<CommandGraph::Command> waits;
  for (const uint64_t event : std::span(request.waits, request.wait_count)) {
    require(waits.emplace_back(graph_.find(event)) != nullptr, CL_INVALID_EVENT_WAIT_LIST,
            "the wait list holds an invalid event");
  }
  const auto command = std::make_shared<DeviceCommand>();
  if (kind == WEFT_ENQUEUE_KERNEL) command->work = bind_block(request);
  graph_.add(command, waits);
  if (request.result != nullptr) *request.result = graph_.make_event(command);
  return CL_SUCCESS;
} catch (const Error& error) {
  log("a kernel could not enqueue: ", error.what());
  return program_.module()->options.debug ? error.code() : enqueue_failure;
}

std::function<int32_t()> DeviceEnqueue::bind_block(const WeftRequest& request) {
  CpuKernel& kernel = block_of(request);
  BoundLaunch launch = parent_;
  launch.range = range_of(request);
  const compiler::NDRange& range = launch.range;
  require(range.dimensions == request.range->dimensions, invalid_range, "the range must have 1 to 3 dimensions");
  for (unsigned d = 0; d < range.dimensions; ++d) {
    require(range.local[d] <= kernel.work_group_size_limit() && range.group_size() <= kernel.work_group_size_limit(),
            invalid_range, "the work-group is larger than the block allows");
    require(!kernel.info().needs_uniform_groups || range.global[d] % range.local[d] == 0, invalid_range,
            "the local size must divide the global size");
  }

  // Each argument takes one word: the literal's address, and then an offset for each local pointer.
  std::vector<uint64_t> block(1);
  launch.dynamic_local_bytes = 0;
  for (const uint64_t size : std::span(request.local_sizes, request.local_count)) {
    require(size != 0, CL_INVALID_ARG_SIZE, "a local argument has size 0");
    block.push_back(launch.dynamic_local_bytes);
    launch.dynamic_local_bytes += (std::min(size, local_bytes_ + 1) + sizeof(Line) - 1) & -sizeof(Line);
  }
  require(kernel.info().local_bytes + launch.dynamic_local_bytes <= local_bytes_, CL_OUT_OF_RESOURCES,
          "the block needs more local memory than the device has");

  return [this, &kernel, launch, block = std::move(block), literal = copy_literal(request.literal)]() mutable {
    std::vector<Extent> extents(block.size());
    block[0] = reinterpret_cast<uint64_t>(literal.data());
    extents[0] = {.address = block[0], .size = literal.size() * sizeof(Line)};
    launch.block = std::as_bytes(std::span(block));
    launch.extents = extents;
    try {
      if (launch.range.work_items() != 0) kernel.runner().run(launch, crew_);
      return CL_COMPLETE;
    } catch (const Error& error) {
      log("an enqueued block failed: ", error.what());
      return error.code();
    }
  };
}

CpuKernel& DeviceEnqueue::block_of(const WeftRequest& request) {
  CpuKernel*& kernel = blocks_[request.block];
  if (kernel == nullptr) {
    const std::vector<compiler::KernelInfo>& all = program_.module()->kernels;
    kernel = &program_.kernel(std::ranges::find(all, block_kernel_name(request.block), &compiler::KernelInfo::name) -
                              all.begin());
  }
  return *kernel;
}

compiler::NDRange DeviceEnqueue::range_of(const WeftRequest& request) {
  const WeftRange& asked = *request.range;
  compiler::NDRange range{.dimensions = std::clamp(asked.dimensions, 1U, 3U)};
  std::copy_n(asked.offset, range.dimensions, range.offset.begin());
  std::copy_n(asked.global_size, range.dimensions, range.global.begin());
  const std::span local(asked.local_size, range.dimensions);
  if (!std::ranges::contains(local, 0)) {
    std::ranges::copy(local, range.local.begin());
  } else if (range.work_items() != 0) {
    range.local = choose_local_size(block_of(request).info(), range, crew_.size());
  }
  return range;
}

}  // namespace weft::cpu
