// Shared virtual memory, and cl_intel_unified_shared_memory.
#include <bit>
#include <ranges>

#include "api/answer.h"
#include "api/enqueue.h"
#include "api/transfers.h"

namespace weft::api {
namespace {

constexpr size_t largest_alignment = size_t{1} << 30;

void* allocate(Context& context, const SharedAllocation& description, cl_uint alignment) {
  require(description.size != 0 && description.size <= context.max_allocation_bytes(), CL_INVALID_BUFFER_SIZE,
          "size must be from 1 to CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  require(alignment == 0 || (std::has_single_bit(alignment) && alignment <= largest_alignment), CL_INVALID_VALUE,
          "alignment must be 0 or a power of two up to ", largest_alignment);
  return context.shared_allocations().allocate(description, alignment);
}

void check_svm_flags(const Context& context, cl_svm_mem_flags flags) {
  require((flags & ~(kernel_access_flags | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)) == 0, CL_INVALID_VALUE,
          "flags has unknown bits");
  check_memory_flags(flags & kernel_access_flags);
  const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
  const bool atomics = (flags & CL_MEM_SVM_ATOMICS) != 0;
  require(fine || !atomics, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
  const cl_device_svm_capabilities needed =
      (fine ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) |
      (atomics ? CL_DEVICE_SVM_ATOMICS : 0);
  require(context.any_device([&](const DeviceTraits& traits) { return (traits.svm & needed) == needed; }),
          CL_INVALID_OPERATION, "no device in the context has this kind of shared virtual memory");
}

void* allocate_usm(Context& context, cl_unified_shared_memory_type_intel type, cl_device_id device,
                   const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  if (device != nullptr || type == CL_MEM_TYPE_DEVICE_INTEL) {
    require(context.covers(checked(device)), CL_INVALID_DEVICE, "the device is not in the context");
  }
  SharedAllocation description{.size = size, .type = type, .device = device};
  read_properties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    constexpr cl_mem_alloc_flags_intel placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    description.flags = value;
    return name == CL_MEM_ALLOC_FLAGS_INTEL && (value & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)) == 0 &&
           std::popcount(value & placements) <= (type == CL_MEM_TYPE_SHARED_INTEL ? 1 : 0);
  });
  return allocate(context, description, alignment);
}

void free_shared(Context& context, void* pointer) {
  require(pointer == nullptr || context.free_shared_allocation(pointer), CL_INVALID_VALUE,
          "the pointer is not the start of a shared allocation of this context");
}

/// Shared memory has one copy, so unmaps, migrations and advice only take their place in the order.
Marker shared_marker(const Queue& queue, const void* pointer) {
  require_svm(queue.device());
  require_not_null(pointer, "the pointer");
  return {};
}

cl_int enqueue_copy(cl_command_queue handle, cl_command_type type, cl_bool blocking, void* to, const void* from,
                    size_t size, const Events& events, const char* function = __builtin_FUNCTION()) {
  const auto make = [&](Queue& queue) { return copy_pointers(queue.device(), to, from, size); };
  return api_enqueue(handle, type, blocking, events, make, function);
}

cl_int enqueue_fill(cl_command_queue handle, cl_command_type type, void* to, const void* pattern, size_t pattern_size,
                    size_t size, const Events& events, const char* function = __builtin_FUNCTION()) {
  const auto make = [&](Queue& queue) { return fill_pointer(queue.device(), to, pattern, pattern_size, size); };
  return api_enqueue(handle, type, CL_FALSE, events, make, function);
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

void* clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  return api_create(handle, nullptr, [&](Context& context) {
    check_svm_flags(context, flags);
    return allocate(context, {.size = size}, alignment);
  });
}

void clSVMFree(cl_context handle, void* pointer) {
  api_call(handle, [&](Context& context) { free_shared(context, pointer); });
}

cl_int clEnqueueSVMFree(cl_command_queue handle, cl_uint count, void** pointers,
                        void (*free_function)(cl_command_queue, cl_uint, void**, void*), void* user_data,
                        cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_SVM_FREE, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    require_svm(queue.device());
    const std::span list = checked_list(count, pointers, "svm_pointers");
    return HostAction{[=, &queue, copy = std::ranges::to<std::vector>(list)]() mutable {
      if (free_function != nullptr) return free_function(handle, count, copy.data(), user_data);
      for (void* pointer : copy) queue.context().free_shared_allocation(pointer);
    }};
  });
}

cl_int clEnqueueSVMMemcpy(cl_command_queue handle, cl_bool blocking, void* to, const void* from, size_t size,
                          cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return enqueue_copy(handle, CL_COMMAND_SVM_MEMCPY, blocking, to, from, size, {wait_count, waits, event});
}

cl_int clEnqueueSVMMemFill(cl_command_queue handle, void* to, const void* pattern, size_t pattern_size, size_t size,
                           cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return enqueue_fill(handle, CL_COMMAND_SVM_MEMFILL, to, pattern, pattern_size, size, {wait_count, waits, event});
}

cl_int clEnqueueSVMMap(cl_command_queue handle, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                       cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_SVM_MAP, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    require(size != 0, CL_INVALID_VALUE, "size is 0");
    check_map_flags(flags);
    require_svm(queue.device());
    return Migrate{.host_access = HostAccess{host_place(pointer), {size, 1, 1}, get_host_access_kind(flags)}};
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue handle, void* pointer, cl_uint wait_count, const cl_event* waits,
                         cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_SVM_UNMAP, CL_FALSE, {wait_count, waits, event},
                     [&](Queue& queue) { return shared_marker(queue, pointer); });
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue handle, cl_uint count, const void** pointers, const size_t* sizes,
                              cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* waits,
                              cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    checked_filled_list(count, pointers, "svm_pointers");
    check_migration_flags(flags);
    for (cl_uint i = 0; i < count; ++i) {
      const std::optional<SharedAllocation> found = queue.context().shared_allocations().find(pointers[i]);
      const size_t size = sizes != nullptr ? sizes[i] : 0;
      require(pointers[i] != nullptr &&
                  (size == 0 || (found && size <= found->address + found->size - as_address(pointers[i]))),
              CL_INVALID_VALUE, "svm_pointers[", i, "] and its size are not within an allocation");
    }
    return shared_marker(queue, pointers[0]);
  });
}

void* clHostMemAllocINTEL(cl_context handle, const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                          cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    return allocate_usm(context, CL_MEM_TYPE_HOST_INTEL, nullptr, properties, size, alignment);
  });
}

void* clDeviceMemAllocINTEL(cl_context handle, cl_device_id device, const cl_mem_properties_intel* properties,
                            size_t size, cl_uint alignment, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    return allocate_usm(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment);
  });
}

void* clSharedMemAllocINTEL(cl_context handle, cl_device_id device, const cl_mem_properties_intel* properties,
                            size_t size, cl_uint alignment, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    return allocate_usm(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment);
  });
}

cl_int clMemFreeINTEL(cl_context handle, void* pointer) {
  return api_call(handle, [&](Context& context) { free_shared(context, pointer); });
}

cl_int clMemBlockingFreeINTEL(cl_context handle, void* pointer) {
  return api_call(handle, [&](Context& context) {
    if (pointer != nullptr) context.wait_for_allocation(pointer);
    free_shared(context, pointer);
  });
}

cl_int clGetMemAllocInfoINTEL(cl_context handle, const void* pointer, cl_mem_info_intel name, size_t capacity,
                              void* value, size_t* size) {
  return api_call(handle, [&](Context& context) {
    SharedAllocation found = context.shared_allocations().find(pointer).value_or(SharedAllocation{});
    if (found.type == CL_MEM_TYPE_UNKNOWN_INTEL) found = {};
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_MEM_ALLOC_TYPE_INTEL: return answer.as<cl_unified_shared_memory_type_intel>(found.type);
      case CL_MEM_ALLOC_BASE_PTR_INTEL: return answer.as<void*>(as_pointer(found.address));
      case CL_MEM_ALLOC_SIZE_INTEL: return answer.as<size_t>(found.size);
      case CL_MEM_ALLOC_DEVICE_INTEL: return answer.as<cl_device_id>(found.device);
      case CL_MEM_ALLOC_FLAGS_INTEL: return answer.as<cl_mem_alloc_flags_intel>(found.flags);
      default: unknown_query(name);
    }
  });
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue handle, cl_bool blocking, void* to, const void* from, size_t size,
                            cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return enqueue_copy(handle, CL_COMMAND_MEMCPY_INTEL, blocking, to, from, size, {wait_count, waits, event});
}

cl_int clEnqueueMemFillINTEL(cl_command_queue handle, void* to, const void* pattern, size_t pattern_size, size_t size,
                             cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return enqueue_fill(handle, CL_COMMAND_MEMFILL_INTEL, to, pattern, pattern_size, size, {wait_count, waits, event});
}

cl_int clEnqueueMemsetINTEL(cl_command_queue handle, void* to, cl_int value, size_t size, cl_uint wait_count,
                            const cl_event* waits, cl_event* event) {
  const auto byte = static_cast<unsigned char>(value);
  return enqueue_fill(handle, CL_COMMAND_MEMFILL_INTEL, to, &byte, 1, size, {wait_count, waits, event});
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue handle, const void* pointer, size_t /*size*/,
                                cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* waits,
                                cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_MIGRATEMEM_INTEL, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    check_migration_flags(flags);
    return shared_marker(queue, pointer);
  });
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue handle, const void* pointer, size_t /*size*/,
                               cl_mem_advice_intel advice, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_MEMADVISE_INTEL, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    require(advice == 0, CL_INVALID_VALUE, "the device takes no advice but 0");
    return shared_marker(queue, pointer);
  });
}
