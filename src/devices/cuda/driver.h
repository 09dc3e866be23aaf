// The part of CUDA's driver API that Weft uses, so that building needs no toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::cuda {

using Status = int;
using ContextHandle = struct ContextObject*;
using EventHandle = struct EventObject*;
using FunctionHandle = struct FunctionObject*;
using GraphHandle = struct GraphObject*;
using GraphRunHandle = struct GraphRunObject*;
using LinkHandle = struct LinkObject*;
using ModuleHandle = struct ModuleObject*;
using StreamHandle = struct StreamObject*;
using Uuid = std::array<uint8_t, 16>;

inline constexpr Status success = 0, out_of_memory = 2, not_ready = 600;

/// CUDA_MEMCPY3D, between two unified addresses.
struct RegionCopy {
  struct Side {
    std::array<size_t, 4> origin{};
    int unified = 4;
    void* host = nullptr;
    uint64_t address = 0;
    std::array<void*, 2> reserved{};
    size_t pitch = 0, height = 0;
  };

  Side from, to;
  std::array<size_t, 3> region{};
};

// The name here, the symbol, and the parameters.
// clang-format off
#define WEFT_CUDA_FUNCTIONS(X) \
  X(init, cuInit, unsigned) \
  X(error_text, cuGetErrorString, Status, const char**) \
  X(device_count, cuDeviceGetCount, int*) \
  X(device_uuid, cuDeviceGetUuid_v2, Uuid*, int) \
  X(retain_context, cuDevicePrimaryCtxRetain, ContextHandle*, int) \
  X(push_context, cuCtxPushCurrent_v2, ContextHandle) \
  X(pop_context, cuCtxPopCurrent_v2, ContextHandle*) \
  X(create_stream, cuStreamCreate, StreamHandle*, unsigned) \
  X(destroy_stream, cuStreamDestroy_v2, StreamHandle) \
  X(synchronise, cuStreamSynchronize, StreamHandle) \
  X(create_event, cuEventCreate, EventHandle*, unsigned) \
  X(record_event, cuEventRecord, EventHandle, StreamHandle) \
  X(query_event, cuEventQuery, EventHandle) \
  X(elapsed_time, cuEventElapsedTime, float*, EventHandle, EventHandle) \
  X(allocate, cuMemAlloc_v2, uint64_t*, size_t) \
  X(allocate_managed, cuMemAllocManaged, uint64_t*, size_t, unsigned) \
  X(free, cuMemFree_v2, uint64_t) \
  X(allocate_pinned, cuMemHostAlloc, void**, size_t, unsigned) \
  X(memory_left, cuMemGetInfo_v2, size_t*, size_t*) \
  X(copy, cuMemcpyAsync, uint64_t, uint64_t, size_t, StreamHandle) \
  X(copy_region, cuMemcpy3DAsync_v2, const RegionCopy*, StreamHandle) \
  X(set_8, cuMemsetD8Async, uint64_t, uint8_t, size_t, StreamHandle) \
  X(set_16, cuMemsetD16Async, uint64_t, uint16_t, size_t, StreamHandle) \
  X(set_32, cuMemsetD32Async, uint64_t, uint32_t, size_t, StreamHandle) \
  X(set_columns, cuMemsetD2D32Async, uint64_t, size_t, uint32_t, size_t, size_t, StreamHandle) \
  X(create_link, cuLinkCreate_v2, unsigned, const int*, void**, LinkHandle*) \
  X(add_to_link, cuLinkAddData_v2, LinkHandle, int, const void*, size_t, const char*, unsigned, const int*, void**) \
  X(complete_link, cuLinkComplete, LinkHandle, void**, size_t*) \
  X(destroy_link, cuLinkDestroy, LinkHandle) \
  X(load_module, cuModuleLoadData, ModuleHandle*, const void*) \
  X(unload_module, cuModuleUnload, ModuleHandle) \
  X(find_function, cuModuleGetFunction, FunctionHandle*, ModuleHandle, const char*) \
  X(set_function_attribute, cuFuncSetAttribute, FunctionHandle, int, int) \
  X(launch, cuLaunchKernel, FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    StreamHandle, const void* const*, void**) \
  X(begin_capture, cuStreamBeginCapture_v2, StreamHandle, int) \
  X(end_capture, cuStreamEndCapture, StreamHandle, GraphHandle*) \
  X(instantiate_graph, cuGraphInstantiateWithFlags, GraphRunHandle*, GraphHandle, unsigned long long) \
  X(launch_graph, cuGraphLaunch, GraphRunHandle, StreamHandle) \
  X(destroy_graph, cuGraphDestroy, GraphHandle) \
  X(destroy_graph_run, cuGraphExecDestroy, GraphRunHandle)
// clang-format on

struct Driver {
#define WEFT_CUDA_MEMBER(name, symbol, ...) Status (*name)(__VA_ARGS__);
  WEFT_CUDA_FUNCTIONS(WEFT_CUDA_MEMBER)
#undef WEFT_CUDA_MEMBER
};

/// Throws weft::Error unless libcuda.so.1 loads, has every function and is not the toolkit's stub. Does not start CUDA.
void validate_driver_library();

/// Whether the last attempt to start CUDA failed, or this process was forked after its parent started it.
bool is_driver_unavailable();

/// Loads the driver and starts CUDA, once. Throws weft::Error, also in a child forked since then.
const Driver& driver();

/// Throws weft::Error unless the call succeeded. `doing` goes after "the GPU failed while".
void check(Status status, const char* doing);

}  // namespace weft::cuda
