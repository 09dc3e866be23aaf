// Buffers and pipes, and what all memory objects have in common.
#include "abi/pipe.h"
#include "api/answer.h"
#include "api/memory_checks.h"
#include "runtime/capabilities.h"
#include "runtime/host_bytes.h"

namespace weft::api {
namespace {

Ref<MemoryObject> create_buffer(Context& context, const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                                void* pointer) {
  MemoryDescription description{.flags = flags, .size = size, .properties = checked_memory_properties(properties)};
  check_memory_flags(flags);
  require(size != 0 && size <= context.max_allocation_bytes(), CL_INVALID_BUFFER_SIZE, "size is ", size,
          ", and must be from 1 to CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  check_host_pointer(flags, pointer);
  if (const auto shared = pointer != nullptr ? context.shared_allocations().find(pointer) : std::nullopt) {
    require(size <= shared->address + shared->size - as_address(pointer), CL_INVALID_BUFFER_SIZE,
            "size reaches past the end of the shared allocation at host_ptr");
  }
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) description.host_pointer = pointer;
  Ref<MemoryObject> buffer = make<MemoryObject>(context, std::move(description));
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0) copy_bytes(buffer->initial_bytes(), pointer, size);
  return buffer;
}

bool uses_svm_pointer(const MemoryObject& object) {
  const void* pointer = object.description().host_pointer;
  return pointer != nullptr && object.context().shared_allocations().find(pointer).has_value();
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_mem clCreateBuffer(cl_context handle, cl_mem_flags flags, size_t size, void* pointer, cl_int* error) {
  return api_create(handle, error,
                    [&](Context& context) { return create_buffer(context, nullptr, flags, size, pointer); });
}

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                    size_t size, void* pointer, cl_int* error) {
  return api_create(handle, error,
                    [&](Context& context) { return create_buffer(context, properties, flags, size, pointer); });
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* error) {
  return api_create(handle, error, [&](MemoryObject& parent) {
    require(parent.type() == CL_MEM_OBJECT_BUFFER && parent.parent() == nullptr, CL_INVALID_MEM_OBJECT,
            "buffer must be a buffer that is not a sub-buffer");
    MemoryDescription description{.flags = checked_view_flags(parent, flags)};
    require(type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE,
            "buffer_create_type is not CL_BUFFER_CREATE_TYPE_REGION");
    require_not_null(info, "buffer_create_info");
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
    require(size != 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    require(origin <= parent.size() && size <= parent.size() - origin, CL_INVALID_VALUE,
            "the region is outside the buffer");
    require(origin % allocation_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin is not a multiple of ",
            allocation_alignment);
    description.size = size;
    if (void* pointer = parent.description().host_pointer)
      description.host_pointer = static_cast<char*>(pointer) + origin;
    return make<MemoryObject>(parent, origin, std::move(description));
  });
}

cl_mem clCreatePipe(cl_context handle, cl_mem_flags flags, cl_uint packet_bytes, cl_uint packets,
                    const cl_pipe_properties* properties, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    constexpr cl_mem_flags pipe_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    require(context.any_device([](const DeviceTraits& traits) { return traits.pipes_and_enqueue; }),
            CL_INVALID_OPERATION, "no device in the context has pipes");
    require((flags & ~pipe_flags) == 0, CL_INVALID_VALUE,
            "flags may hold only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS");
    require(properties == nullptr, CL_INVALID_VALUE, "properties must be null");
    require(packet_bytes != 0 && packet_bytes <= limits::pipe_packet_bytes && packets != 0, CL_INVALID_PIPE_SIZE,
            "the pipe needs at least one packet, of 1 to CL_DEVICE_PIPE_MAX_PACKET_SIZE bytes");
    const uint64_t size = pipe_bytes(packet_bytes, packets);
    require(packets <= max_pipe_packets && size <= context.max_allocation_bytes(), CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the pipe would be larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    Ref<MemoryObject> pipe = make<MemoryObject>(context, MemoryDescription{.type = CL_MEM_OBJECT_PIPE,
                                                                           .flags = flags != 0 ? flags : pipe_flags,
                                                                           .size = size,
                                                                           .packet_bytes = packet_bytes,
                                                                           .packets = packets});
    new (pipe->initial_bytes()) WeftPipe(empty_pipe(packet_bytes, packets));
    return pipe;
  });
}

cl_int clGetPipeInfo(cl_mem handle, cl_pipe_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](MemoryObject& pipe) {
    require(pipe.type() == CL_MEM_OBJECT_PIPE, CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_PIPE_PACKET_SIZE: return answer.as<cl_uint>(pipe.description().packet_bytes);
      case CL_PIPE_MAX_PACKETS: return answer.as<cl_uint>(pipe.description().packets);
      case CL_PIPE_PROPERTIES: return answer.reserve(0);
      default: unknown_query(name);
    }
  });
}

cl_int clRetainMemObject(cl_mem handle) { return api_retain(handle); }
cl_int clReleaseMemObject(cl_mem handle) { return api_release(handle); }

cl_int clSetMemObjectDestructorCallback(cl_mem handle, void (*notify)(cl_mem, void*), void* user_data) {
  return api_call(handle, [&](MemoryObject& object) {
    require_not_null(notify, "pfn_notify");
    object.destructor_callbacks().add([=] { notify(handle, user_data); });
  });
}

cl_int clGetMemObjectInfo(cl_mem handle, cl_mem_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](MemoryObject& object) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_MEM_TYPE: return answer.as<cl_mem_object_type>(object.type());
      case CL_MEM_FLAGS: return answer.as<cl_mem_flags>(object.flags());
      case CL_MEM_SIZE: return answer.as<size_t>(object.size());
      case CL_MEM_HOST_PTR: return answer.as<void*>(object.description().host_pointer);
      case CL_MEM_MAP_COUNT: return answer.as<cl_uint>(object.get_mapping_table().count_mappings(&object));
      case CL_MEM_REFERENCE_COUNT: return answer.as<cl_uint>(object.application_references());
      case CL_MEM_CONTEXT: return answer.handle(&object.context());
      case CL_MEM_ASSOCIATED_MEMOBJECT: return answer.handle(object.parent());
      case CL_MEM_OFFSET: return answer.as<size_t>(object.type() == CL_MEM_OBJECT_BUFFER ? object.origin() : 0);
      case CL_MEM_USES_SVM_POINTER: return answer.flag(uses_svm_pointer(object));
      case CL_MEM_PROPERTIES: return answer.list(object.description().properties);
      default: unknown_query(name);
    }
  });
}
