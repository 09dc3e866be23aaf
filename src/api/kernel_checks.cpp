#include "api/kernel_checks.h"

#include <cstring>

#include "runtime/queue.h"
#include "runtime/sampler.h"

namespace weft::api {
namespace {

using compiler::ArgInfo;
using compiler::ArgKind;

/// Far above any device's local memory, and small enough that sums do not overflow.
constexpr uint64_t largest_local_argument = uint64_t{1} << 48;

const ArgInfo& checked_index(const Arguments& arguments, cl_uint index) {
  const compiler::KernelInfo& kernel = arguments.info();
  require(index < kernel.args.size(), CL_INVALID_ARG_INDEX, "arg_index is ", index, " but kernel ", kernel.name.c_str(),
          " has ", kernel.args.size(), " arguments");
  return kernel.args[index];
}

/// The handle that `value` points to; null if `value` is.
template <class Handle>
Handle handle_at(const ArgInfo& info, size_t size, const void* value) {
  require(size == sizeof(void*), CL_INVALID_ARG_SIZE, "arg_size is ", size, " but argument ", info.name.c_str(),
          " takes a handle");
  Handle handle = nullptr;
  if (value != nullptr) std::memcpy(static_cast<void*>(&handle), value, size);
  return handle;
}

void check_object_fits(const ArgInfo& info, const MemoryObject& object) {
  const cl_mem_object_type wanted = info.kind == ArgKind::image  ? info.image_type
                                    : info.kind == ArgKind::pipe ? CL_MEM_OBJECT_PIPE
                                                                 : CL_MEM_OBJECT_BUFFER;
  require(object.type() == wanted, CL_INVALID_MEM_OBJECT, "the memory object does not fit argument ", info.name.c_str(),
          " of type ", info.type_name.c_str());
  if (info.kind != ArgKind::image) return;
  const bool reads = info.access_qualifier != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  const bool writes = info.access_qualifier != CL_KERNEL_ARG_ACCESS_READ_ONLY;
  require(reads == writes || (object.flags() & (reads ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) == 0,
          CL_INVALID_ARG_VALUE, "the image's flags do not allow the access that argument ", info.name.c_str(),
          " declares");
}

void set_local_size(compiler::NDRange& range, const Device& device, const DeviceKernel& kernel, const size_t* local) {
  const compiler::KernelInfo& info = kernel.info();
  const bool has_required = info.required_local_size[0] != 0;
  if (local == nullptr && !has_required) {
    if (range.work_items() != 0) range.local = kernel.choose_local_size(range, device);
    return;
  }
  const compiler::Size3 required{info.required_local_size[0], info.required_local_size[1], info.required_local_size[2]};
  std::copy_n(local != nullptr ? local : required.data(), range.dimensions, range.local.begin());
  require(!has_required || range.local == required, CL_INVALID_WORK_GROUP_SIZE, "kernel ", info.name.c_str(),
          " requires a local size of ", required[0], 'x', required[1], 'x', required[2]);
  for (unsigned i = 0; i < range.dimensions; ++i) {
    require(range.local[i] != 0, CL_INVALID_WORK_GROUP_SIZE, "local_work_size[", i, "] is 0");
    require(range.local[i] <= device.traits().max_local_size[i], CL_INVALID_WORK_ITEM_SIZE, "local_work_size[", i,
            "] is above the device's limit of ", device.traits().max_local_size[i]);
    require(!info.needs_uniform_groups || range.global[i] % range.local[i] == 0, CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size[", i, "] does not divide the global size, and kernel ", info.name.c_str(),
            " needs uniform work-groups");
  }
  require(range.group_size() <= kernel.work_group_size_limit(), CL_INVALID_WORK_GROUP_SIZE, "the work-group has ",
          range.group_size(), " work-items, and kernel ", info.name.c_str(), " allows ",
          kernel.work_group_size_limit());
}

}  // namespace

void set_argument(Arguments& arguments, cl_uint index, size_t size, const void* value) {
  const ArgInfo& info = checked_index(arguments, index);
  const Context& context = *arguments.code().context;
  switch (info.kind) {
    case ArgKind::value:
      require(size == info.size, CL_INVALID_ARG_SIZE, "arg_size is ", size, " but argument ", info.name.c_str(),
              " has ", info.size, " bytes");
      require(value != nullptr, CL_INVALID_ARG_VALUE, "arg_value is null for argument ", info.name.c_str());
      return arguments.set_bytes(index, value);
    case ArgKind::local:
      require(value == nullptr, CL_INVALID_ARG_VALUE, "arg_value must be null for local argument ", info.name.c_str());
      return arguments.set_word(index, std::min<uint64_t>(size, largest_local_argument));
    case ArgKind::sampler:
      return arguments.set_word(index, checked_in(context, handle_at<cl_sampler>(info, size, value)).bits());
    case ArgKind::queue: {
      const Queue& queue = checked_in(context, handle_at<cl_command_queue>(info, size, value), CL_INVALID_DEVICE_QUEUE);
      require(queue.on_device(), CL_INVALID_DEVICE_QUEUE, "argument ", info.name.c_str(), " needs an on-device queue");
      return arguments.set_word(index, as_address(queue.handle()));
    }
    default:
      cl_mem handle = handle_at<cl_mem>(info, size, value);
      if (handle == nullptr && is_buffer(info.kind)) {
        return arguments.set_word(index, 0);
      }
      MemoryObject& object = checked_in(context, handle);
      check_object_fits(info, object);
      return arguments.set_object(index, object);
  }
}

void set_pointer_argument(Arguments& arguments, cl_uint index, const void* pointer) {
  const ArgInfo& info = checked_index(arguments, index);
  require(is_buffer(info.kind), CL_INVALID_ARG_VALUE, "argument ", info.name.c_str(),
          " is not a pointer to global or constant memory");
  require(arguments.code().context->any_device([](const DeviceTraits& traits) { return traits.svm != 0; }),
          CL_INVALID_OPERATION, "no device in the context has shared virtual memory");
  arguments.set_word(index, as_address(pointer));
}

void set_execution_info(Arguments& arguments, cl_kernel_exec_info name, size_t size, const void* value) {
  const Context& context = *arguments.code().context;
  IndirectAccess access =
      arguments.get_indirect_access() != nullptr ? *arguments.get_indirect_access() : IndirectAccess{};
  const auto read_flag = [&] {
    require(size == sizeof(cl_bool), CL_INVALID_VALUE, "param_value_size is not that of a cl_bool");
    return *static_cast<const cl_bool*>(value) != CL_FALSE;
  };
  const auto set_usm_type = [&](cl_unified_shared_memory_type_intel type) {
    access.usm_types.erase(type);
    if (read_flag()) access.usm_types.insert(type);
  };
  cl_device_svm_capabilities needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  require(value != nullptr || size == 0, CL_INVALID_VALUE, "param_value is null");
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      require(size % sizeof(void*) == 0, CL_INVALID_VALUE, "param_value_size is not that of a list of pointers");
      (name == CL_KERNEL_EXEC_INFO_SVM_PTRS ? access.svm_pointers : access.usm_pointers)
          .assign_range(std::span(static_cast<const std::byte*>(value), size));
      break;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
      if (read_flag()) needed = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
      break;
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: set_usm_type(CL_MEM_TYPE_HOST_INTEL); break;
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL: set_usm_type(CL_MEM_TYPE_DEVICE_INTEL); break;
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: set_usm_type(CL_MEM_TYPE_SHARED_INTEL); break;
    default: fail(CL_INVALID_VALUE, "param_name is not a kind of execution information");
  }
  require(context.any_device([&](const DeviceTraits& traits) { return (traits.svm & needed) != 0; }),
          CL_INVALID_OPERATION, "no device in the context has this kind of shared virtual memory");
  arguments.set_indirect_access(std::move(access));
}

DeviceKernel& checked_code(const Queue& queue, const Arguments& arguments) {
  require(arguments.code().context.get() == &queue.context(), CL_INVALID_CONTEXT,
          "the kernel belongs to another context");
  DeviceKernel* kernel = arguments.code().on(queue.device());
  require(kernel != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the queue's device");
  return *kernel;
}

compiler::NDRange checked_range(const Device& device, const DeviceKernel& kernel, const RangeRequest& request) {
  require(request.dimensions >= 1 && request.dimensions <= 3, CL_INVALID_WORK_DIMENSION, "work_dim must be 1, 2 or 3");
  compiler::NDRange range{.dimensions = request.dimensions};
  uint64_t work_items = 1;
  for (unsigned i = 0; i < range.dimensions; ++i) {
    range.global[i] = request.global != nullptr ? request.global[i] : 0;
    range.offset[i] = request.offset != nullptr ? request.offset[i] : 0;
    require(range.global[i] <= ~range.offset[i], CL_INVALID_GLOBAL_OFFSET, "global_work_offset[", i,
            "] plus the global size overflows");
    require(!__builtin_mul_overflow(work_items, range.global[i], &work_items) && work_items >> 63 == 0,
            CL_INVALID_GLOBAL_WORK_SIZE, "the range has 2^63 work-items or more");
  }
  set_local_size(range, device, kernel, request.local);
  return range;
}

Command checked_launch(const Queue& queue, const Arguments& arguments, const RangeRequest& request) {
  DeviceKernel& kernel = checked_code(queue, arguments);
  arguments.check();
  const compiler::NDRange range = checked_range(queue.device(), kernel, request);
  const uint64_t local_bytes = kernel.info().local_bytes + arguments.dynamic_local_bytes();
  require(local_bytes <= queue.device().traits().local_bytes, CL_OUT_OF_RESOURCES, "kernel ",
          kernel.info().name.c_str(), " needs ", local_bytes, " bytes of local memory, and the device has ",
          queue.device().traits().local_bytes);
  if (range.work_items() == 0) return Marker{};
  return Launch{&kernel, HeldArguments(arguments), range};
}

}  // namespace weft::api
