#include "api/memory_checks.h"

#include <bit>

namespace weft::api {

void check_memory_flags(cl_mem_flags flags) {
  require((flags & ~(kernel_access_flags | host_pointer_flags | host_access_flags)) == 0, CL_INVALID_VALUE,
          "flags has unknown bits");
  require(std::popcount(flags & kernel_access_flags) <= 1 && std::popcount(flags & host_access_flags) <= 1,
          CL_INVALID_VALUE, "flags has access modes that exclude each other");
  require((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_pointer_flags) == CL_MEM_USE_HOST_PTR, CL_INVALID_VALUE,
          "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR");
}

void check_host_pointer(cl_mem_flags flags, const void* pointer) {
  require((pointer != nullptr) == ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0), CL_INVALID_HOST_PTR,
          "host_ptr must be given exactly when flags has CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
}

cl_mem_flags checked_view_flags(const MemoryObject& parent, cl_mem_flags flags) {
  check_memory_flags(flags);
  require((flags & host_pointer_flags) == 0, CL_INVALID_VALUE, "host pointer flags come from the parent object");
  const auto inherit = [&](cl_mem_flags group, cl_mem_flags widest, cl_mem_flags narrowest) {
    const cl_mem_flags own = flags & group;
    const cl_mem_flags parents = parent.flags() & group;
    require(own == 0 || own == parents || own == narrowest || parents == 0 || parents == widest, CL_INVALID_VALUE,
            "flags allows an access that the parent object does not");
    return own != 0 ? own : parents;
  };
  return inherit(kernel_access_flags, CL_MEM_READ_WRITE, 0) | inherit(host_access_flags, 0, CL_MEM_HOST_NO_ACCESS) |
         (parent.flags() & host_pointer_flags);
}

std::vector<cl_mem_properties> checked_memory_properties(const cl_mem_properties* list) {
  return read_properties(list, CL_INVALID_PROPERTY, [](auto, auto) { return false; });
}

MemoryObject& checked_buffer(const Context& context, cl_mem handle) {
  MemoryObject& object = checked_in(context, handle);
  require(object.type() == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "the memory object is not a buffer");
  return object;
}

MemoryObject& checked_image(const Context& context, cl_mem handle) {
  MemoryObject& object = checked_in(context, handle);
  require(is_image_type(object.type()), CL_INVALID_MEM_OBJECT, "the memory object is not an image");
  return object;
}

void require_host_may_read(const MemoryObject& object) {
  require((object.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the memory object's flags do not let the host read it");
}

void require_host_may_write(const MemoryObject& object) {
  require((object.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the memory object's flags do not let the host write it");
}

void check_migration_flags(cl_mem_migration_flags flags) {
  require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0, CL_INVALID_VALUE,
          "flags has unknown bits");
}

void check_map_flags(cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0, CL_INVALID_VALUE,
          "map_flags is not a valid combination");
}

}  // namespace weft::api
