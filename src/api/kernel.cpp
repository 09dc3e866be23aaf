// Making kernels, setting their arguments and launching them.
#include "runtime/kernel.h"

#include "api/enqueue.h"
#include "api/kernel_checks.h"
#include "api/memory_checks.h"

using namespace weft;
using namespace weft::api;

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* error) {
  return api_create(handle, error, [&](Program& program) {
    require_not_null(name, "kernel_name");
    return make<Kernel>(program, name);
  });
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint capacity, cl_kernel* out, cl_uint* count) {
  return api_call(handle, [&](Program& program) {
    const std::vector<std::string> names = kernel_names(program);
    if (out != nullptr) {
      require(capacity >= names.size(), CL_INVALID_VALUE, "num_kernels is less than the program's ", names.size(),
              " kernels");
      std::vector<Ref<Kernel>> kernels;
      for (const std::string& name : names) kernels.push_back(make<Kernel>(program, name));
      for (const Ref<Kernel>& kernel : kernels) *out++ = publish(kernel);
    }
    give(count, names.size());
  });
}

cl_kernel clCloneKernel(cl_kernel handle, cl_int* error) {
  return api_create(handle, error, [](Kernel& kernel) { return make<Kernel>(kernel); });
}

cl_int clRetainKernel(cl_kernel handle) { return api_retain(handle); }
cl_int clReleaseKernel(cl_kernel handle) { return api_release(handle); }

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  return api_call(handle, [&](Kernel& kernel) { set_argument(kernel.arguments_to_change(), index, size, value); });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  return api_call(handle, [&](Kernel& kernel) { set_pointer_argument(kernel.arguments_to_change(), index, pointer); });
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  return api_call(handle, [&](Kernel& kernel) { set_execution_info(kernel.arguments_to_change(), name, size, value); });
}

cl_int clEnqueueNDRangeKernel(cl_command_queue handle, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint wait_count, const cl_event* waits,
                              cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return checked_launch(queue, checked(kernel).arguments(), {dimensions, offset, global, local});
  });
}

cl_int clEnqueueTask(cl_command_queue handle, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                     cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_TASK, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    const size_t one = 1;
    return checked_launch(queue, checked(kernel).arguments(), {1, nullptr, &one, &one});
  });
}

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue_handle, cl_kernel kernel_handle, cl_uint dimensions,
                                         const size_t* offset, const size_t* global, size_t* suggested) {
  return api_call(queue_handle, [&](Queue& queue) {
    require_host_queue(queue);
    const Arguments& arguments = checked(kernel_handle).arguments();
    const DeviceKernel& kernel = checked_code(queue, arguments);
    arguments.check();
    const compiler::NDRange range = checked_range(queue.device(), kernel, {dimensions, offset, global, nullptr});
    require(range.work_items() != 0, CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or has a 0");
    require_not_null(suggested, "suggested_local_work_size");
    std::copy_n(range.local.begin(), dimensions, suggested);
  });
}

cl_int clEnqueueNativeKernel(cl_command_queue handle, void (*function)(void*), void* block, size_t size, cl_uint count,
                             const cl_mem* buffers, const void** places, cl_uint wait_count, const cl_event* waits,
                             cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_NATIVE_KERNEL, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    require(queue.device().traits().native_kernels, CL_INVALID_OPERATION, "the device does not run native kernels");
    require_not_null(function, "user_func");
    const std::span bytes = checked_list(size, static_cast<const std::byte*>(block), "args");
    checked_list(count, buffers, "mem_list");
    checked_list(count, places, "args_mem_loc");
    NativeCall call{function, {bytes.begin(), bytes.end()}};
    for (cl_uint i = 0; i < count; ++i) {
      const size_t offset = as_address(places[i]) - as_address(block);
      require(offset < size && size - offset >= sizeof(void*), CL_INVALID_VALUE, "args_mem_loc[", i,
              "] is outside args");
      if (buffers[i] == nullptr) {
        std::fill_n(&call.block[offset], sizeof(void*), std::byte{0});
      } else {
        call.buffers.push_back({checked_buffer(queue.context(), buffers[i]), offset});
      }
    }
    return call;
  });
}
