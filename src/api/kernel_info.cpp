// What kernels say of themselves.
#include "api/answer.h"
#include "compiler/sub_group_size.h"
#include "runtime/kernel.h"

namespace weft::api {
namespace {

using compiler::ArgKind;

cl_kernel_arg_address_qualifier address_qualifier(ArgKind kind) {
  switch (kind) {
    case ArgKind::global:
    case ArgKind::image:
    case ArgKind::pipe: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ArgKind::constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ArgKind::local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

struct KernelOnDevice {
  const Device& device;
  const DeviceKernel& code;
};

/// A null handle will do where the program has one device.
KernelOnDevice checked_device(const Kernel& kernel, cl_device_id handle) {
  const std::vector<Device*>& devices = kernel.program().devices();
  const Device& device = handle == nullptr && devices.size() == 1 ? *devices[0] : checked(handle);
  const DeviceKernel* code = kernel.arguments().code().on(device);
  require(code != nullptr, CL_INVALID_DEVICE, "the kernel has not been built for this device");
  return {device, *code};
}

std::array<size_t, 3> required_size(const compiler::KernelInfo& info) {
  return {info.required_local_size[0], info.required_local_size[1], info.required_local_size[2]};
}

std::span<const size_t> validate_local_size(size_t size, const void* local) {
  require(local != nullptr && size != 0 && size <= 3 * sizeof(size_t) && size % sizeof(size_t) == 0, CL_INVALID_VALUE,
          "input_value must be a local size of 1 to 3 dimensions");
  return {static_cast<const size_t*>(local), size / sizeof(size_t)};
}

size_t get_sub_group_size(std::span<const size_t> local_size, const DeviceKernel& code) {
  return compiler::get_sub_group_size(code.info(), code.sub_group_size(), local_size[0]);
}

size_t count_sub_groups(std::span<const size_t> local_size, const DeviceKernel& code) {
  const size_t size = get_sub_group_size(local_size, code);
  return (std::ranges::fold_left(local_size, size_t{1}, std::multiplies()) + size - 1) / size;
}

size_t get_max_sub_group_count(const DeviceKernel& code) {
  const std::array<size_t, 3> required = required_size(code.info());
  if (required[0] != 0) return count_sub_groups(required, code);
  const size_t width = compiler::sub_group_row_widths.front();
  return count_sub_groups(std::array{width, code.work_group_size_limit() / width}, code);
}

/// Zeros if no local size has so many.
std::array<size_t, 3> local_size_for(size_t sub_groups, size_t dimensions, const DeviceKernel& code) {
  const std::array<size_t, 3> required = required_size(code.info());
  const size_t max_count = get_max_sub_group_count(code);
  if (required[0] != 0) return sub_groups == max_count ? required : std::array<size_t, 3>{};
  if (sub_groups == 0 || sub_groups > max_count) return {};
  const std::array<size_t, 3> line{std::min(sub_groups * code.sub_group_size(), code.work_group_size_limit()), 1, 1};
  if (count_sub_groups(line, code) == sub_groups) return line;
  if (dimensions == 1) return {};
  return {compiler::sub_group_row_widths.front(), sub_groups, 1};
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Kernel& kernel) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_KERNEL_FUNCTION_NAME: return answer.text(kernel.info().name);
      case CL_KERNEL_NUM_ARGS: return answer.as<cl_uint>(kernel.info().args.size());
      case CL_KERNEL_REFERENCE_COUNT: return answer.as<cl_uint>(kernel.application_references());
      case CL_KERNEL_CONTEXT: return answer.handle(&kernel.context());
      case CL_KERNEL_PROGRAM: return answer.handle(&kernel.program());
      case CL_KERNEL_ATTRIBUTES:
        return answer.text(kernel.program().origin() != Program::Origin::il ? kernel.info().attributes : "");
      default: unknown_query(name);
    }
  });
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t capacity, void* value,
                          size_t* size) {
  return api_call(handle, [&](Kernel& kernel) {
    require(index < kernel.info().args.size(), CL_INVALID_ARG_INDEX, "the kernel has no argument ", index);
    const compiler::ArgInfo& info = kernel.info().args[index];
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return answer.as<cl_kernel_arg_address_qualifier>(address_qualifier(info.kind));
      case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer.as<cl_kernel_arg_access_qualifier>(info.access_qualifier);
      case CL_KERNEL_ARG_TYPE_QUALIFIER: return answer.as<cl_kernel_arg_type_qualifier>(info.type_qualifier);
      case CL_KERNEL_ARG_TYPE_NAME: return answer.text(info.type_name);
      case CL_KERNEL_ARG_NAME: return answer.text(info.name);
      default: unknown_query(name);
    }
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device_handle, cl_kernel_work_group_info name,
                                size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Kernel& kernel) {
    const auto [device, code] = checked_device(kernel, device_handle);
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_KERNEL_WORK_GROUP_SIZE: return answer.as<size_t>(code.work_group_size_limit());
      case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer.list(required_size(code.info()));
      case CL_KERNEL_LOCAL_MEM_SIZE:
        return answer.as<cl_ulong>(code.info().local_bytes + kernel.arguments().dynamic_local_bytes());
      case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return answer.as<size_t>(std::min<size_t>(device.traits().work_group_multiple, code.work_group_size_limit()));
      case CL_KERNEL_PRIVATE_MEM_SIZE: return answer.as<cl_ulong>(code.info().private_bytes);
      case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return answer.as<cl_ulong>(0);
      default: unknown_query(name);
    }
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id device_handle, cl_kernel_sub_group_info name,
                               size_t input_size, const void* input, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Kernel& kernel) {
    const DeviceKernel& code = checked_device(kernel, device_handle).code;
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        return answer.as<size_t>(get_sub_group_size(validate_local_size(input_size, input), code));
      case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return answer.as<size_t>(count_sub_groups(validate_local_size(input_size, input), code));
      case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
        require(input != nullptr && input_size == sizeof(size_t), CL_INVALID_VALUE, "input_value must be one size_t");
        const size_t dimensions = capacity != 0 ? std::clamp<size_t>(capacity / sizeof(size_t), 1, 3) : 3;
        return answer.bytes(local_size_for(*static_cast<const size_t*>(input), dimensions, code).data(),
                            dimensions * sizeof(size_t));
      }
      case CL_KERNEL_MAX_NUM_SUB_GROUPS: return answer.as<size_t>(get_max_sub_group_count(code));
      case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return answer.as<size_t>(0);
      case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return answer.as<size_t>(code.info().required_sub_group_size);
      default: unknown_query(name);
    }
  });
}
