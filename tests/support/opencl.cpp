#include "support/opencl.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include "support/session.h"
#include "support/text.h"

namespace weft::test {
namespace {

struct Session {
  size_t index = 0;
  std::once_flag opened;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};

Session* session = nullptr;

Session& open_session() {
  std::call_once(session->opened, [] {
    cl_device_id id = device();
    session->context = create(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    session->queue = create(clCreateCommandQueue, session->context, id, 0);
  });
  return *session;
}

std::vector<cl_device_id> devices() {
  cl_uint count = 0;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
  std::vector<cl_device_id> ids(count);
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr));
  return ids;
}

const size_t* or_null(const std::vector<size_t>& sizes) { return sizes.empty() ? nullptr : sizes.data(); }

}  // namespace

void check(cl_int code, std::source_location where) {
  if (code != CL_SUCCESS) {
    throw std::runtime_error(concat("OpenCL error ", code, " at ", where.file_name(), ':', where.line()));
  }
}

cl_platform_id platform() {
  cl_platform_id id = nullptr;
  if (clGetPlatformIDs(1, &id, nullptr) != CL_SUCCESS) throw std::runtime_error("the ICD loader found no platform");
  const auto name = info<std::string>(clGetPlatformInfo, id, CL_PLATFORM_NAME);
  if (name != "Weft" && std::getenv(other_driver_variable) == nullptr) {
    throw std::runtime_error(concat("the platform is ", name, ", not Weft"));
  }
  return id;
}

size_t device_count() { return devices().size(); }
size_t selected_device() { return session->index; }

void select_device(size_t index) {
  delete session;
  session = new Session{.index = index};
}

cl_device_id device() { return devices().at(session->index); }
cl_context context() { return open_session().context; }
cl_command_queue queue() { return open_session().queue; }

bool has_extension(const std::string& name) {
  return concat(' ', device_info<std::string>(CL_DEVICE_EXTENSIONS), ' ').contains(concat(' ', name, ' '));
}

bool has_sub_group_size(size_t size) {
  return std::ranges::contains(device_info<std::vector<size_t>>(CL_DEVICE_SUB_GROUP_SIZES_INTEL), size);
}

void release(cl_command_queue handle) { clReleaseCommandQueue(handle); }
void release(cl_context handle) { clReleaseContext(handle); }
void release(cl_event handle) { clReleaseEvent(handle); }
void release(cl_kernel handle) { clReleaseKernel(handle); }
void release(cl_mem handle) { clReleaseMemObject(handle); }
void release(cl_program handle) { clReleaseProgram(handle); }
void release(cl_sampler handle) { clReleaseSampler(handle); }

Owned<cl_mem> create_buffer(const void* bytes, size_t size) {
  return create(clCreateBuffer, context(), CL_MEM_COPY_HOST_PTR, size, const_cast<void*>(bytes));
}

BuildResult try_build(const std::string& source, const std::string& options) {
  const char* text = source.data();
  const size_t length = source.size();
  BuildResult result{.program = create(clCreateProgramWithSource, context(), 1, &text, &length)};
  result.code = clBuildProgram(result.program, 0, nullptr, options.c_str(), nullptr, nullptr);
  result.log = info<std::string>(clGetProgramBuildInfo, result.program.get(), device(), CL_PROGRAM_BUILD_LOG);
  return result;
}

Owned<cl_program> build(const std::string& source, const std::string& options) {
  BuildResult result = try_build(source, options);
  if (result.code != CL_SUCCESS) throw std::runtime_error(concat("the build gave ", result.code, ":\n", result.log));
  return std::move(result.program);
}

Kernel::Kernel(cl_program program, const std::string& name) : Owned(create(clCreateKernel, program, name.c_str())) {}

Kernel::Kernel(const std::string& source, const std::string& options) {
  check(clCreateKernelsInProgram(build(source, options), 1, address(), nullptr));
}

cl_int Kernel::enqueue(const Range& range, cl_event* event) const {
  return clEnqueueNDRangeKernel(queue(), get(), range.global.size(), or_null(range.offset), range.global.data(),
                                or_null(range.local), 0, nullptr, event);
}

void Kernel::launch_and_wait(const Range& range) const {
  Owned<cl_event> done;
  check(enqueue(range, done.address()));
  check(clWaitForEvents(1, done.address()));
}

}  // namespace weft::test
