// Checks that buffers, images and pipes share.
#pragma once

#include "api/call.h"
#include "runtime/command.h"

namespace weft::api {

inline constexpr cl_mem_flags kernel_access_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags host_pointer_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
inline constexpr cl_mem_flags host_access_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

void check_memory_flags(cl_mem_flags flags);
void check_host_pointer(cl_mem_flags flags, const void* pointer);

/// The flags of a sub-buffer or an image that is made from `parent`, with what it inherits.
cl_mem_flags checked_view_flags(const MemoryObject& parent, cl_mem_flags flags);

/// No property of memory objects is supported.
std::vector<cl_mem_properties> checked_memory_properties(const cl_mem_properties* list);

MemoryObject& checked_buffer(const Context& context, cl_mem handle);
MemoryObject& checked_image(const Context& context, cl_mem handle);

void require_host_may_read(const MemoryObject& object);
void require_host_may_write(const MemoryObject& object);

void check_map_flags(cl_map_flags flags);
inline HostAccess::Kind get_host_access_kind(cl_map_flags flags) {
  return flags == CL_MAP_WRITE_INVALIDATE_REGION ? HostAccess::Kind::map_and_invalidate : HostAccess::Kind::map;
}

void check_migration_flags(cl_mem_migration_flags flags);

}  // namespace weft::api
