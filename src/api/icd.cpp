// How the ICD loader finds the entry points.
#include <dlfcn.h>
#include <link.h>

#include <array>
#include <bit>
#include <string_view>
#include <tuple>

#include "api/call.h"
#include "runtime/platform.h"
#include "tools/entry.h"

// clang-format off
#define WEFT_CORE_FUNCTIONS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
  X(clCreateContextFromType) X(clRetainContext) X(clReleaseContext) X(clGetContextInfo) X(clCreateCommandQueue) \
  X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) X(clSetCommandQueueProperty) \
  X(clCreateBuffer) X(clCreateImage2D) X(clCreateImage3D) X(clRetainMemObject) X(clReleaseMemObject) \
  X(clGetSupportedImageFormats) X(clGetMemObjectInfo) X(clGetImageInfo) X(clCreateSampler) X(clRetainSampler) \
  X(clReleaseSampler) X(clGetSamplerInfo) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) \
  X(clRetainProgram) X(clReleaseProgram) X(clBuildProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) \
  X(clCreateKernel) X(clCreateKernelsInProgram) X(clRetainKernel) X(clReleaseKernel) X(clSetKernelArg) \
  X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clWaitForEvents) X(clGetEventInfo) X(clRetainEvent) \
  X(clReleaseEvent) X(clGetEventProfilingInfo) X(clFlush) X(clFinish) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) \
  X(clEnqueueCopyBuffer) X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueCopyImage) \
  X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) X(clEnqueueMapBuffer) X(clEnqueueMapImage) \
  X(clEnqueueUnmapMemObject) X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clEnqueueNativeKernel) X(clEnqueueMarker) \
  X(clEnqueueWaitForEvents) X(clEnqueueBarrier) X(clGetExtensionFunctionAddress) X(clSetEventCallback) \
  X(clCreateSubBuffer) X(clSetMemObjectDestructorCallback) X(clCreateUserEvent) X(clSetUserEventStatus) \
  X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) X(clCreateSubDevices) \
  X(clRetainDevice) X(clReleaseDevice) X(clCreateImage) X(clCreateProgramWithBuiltInKernels) X(clCompileProgram) \
  X(clLinkProgram) X(clUnloadPlatformCompiler) X(clGetKernelArgInfo) X(clEnqueueFillBuffer) X(clEnqueueFillImage) \
  X(clEnqueueMigrateMemObjects) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) \
  X(clGetExtensionFunctionAddressForPlatform) X(clCreateCommandQueueWithProperties) X(clCreatePipe) X(clGetPipeInfo) \
  X(clSVMAlloc) X(clSVMFree) X(clEnqueueSVMFree) X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) \
  X(clEnqueueSVMUnmap) X(clCreateSamplerWithProperties) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) \
  X(clCloneKernel) X(clCreateProgramWithIL) X(clEnqueueSVMMigrateMem) X(clGetDeviceAndHostTimer) X(clGetHostTimer) \
  X(clGetKernelSubGroupInfo) X(clSetDefaultDeviceCommandQueue) X(clSetProgramReleaseCallback) \
  X(clSetProgramSpecializationConstant) X(clCreateBufferWithProperties) X(clCreateImageWithProperties) \
  X(clSetContextDestructorCallback)

// Extensions that have slots, and that Weft does not offer.
#define WEFT_REFUSED_FUNCTIONS(X) \
  X(clCreateFromGLBuffer) X(clCreateFromGLTexture2D) X(clCreateFromGLTexture3D) X(clCreateFromGLRenderbuffer) \
  X(clGetGLObjectInfo) X(clGetGLTextureInfo) X(clEnqueueAcquireGLObjects) X(clEnqueueReleaseGLObjects) \
  X(clGetGLContextInfoKHR) X(clCreateEventFromGLsyncKHR) X(clCreateFromGLTexture) X(clCreateFromEGLImageKHR) \
  X(clEnqueueAcquireEGLObjectsKHR) X(clEnqueueReleaseEGLObjectsKHR) X(clCreateEventFromEGLSyncKHR) \
  X(clCreateSubDevicesEXT)

#define WEFT_EXTENSION_FUNCTIONS(X) \
  X(clIcdGetPlatformIDsKHR) X(clUnloadCompiler) X(clGetKernelSuggestedLocalWorkSize) X(clCreateCommandBufferKHR) \
  X(clFinalizeCommandBufferKHR) X(clRetainCommandBufferKHR) X(clReleaseCommandBufferKHR) \
  X(clEnqueueCommandBufferKHR) X(clGetCommandBufferInfoKHR) X(clGetMutableCommandInfoKHR) X(clHostMemAllocINTEL) \
  X(clDeviceMemAllocINTEL) X(clSharedMemAllocINTEL) X(clMemFreeINTEL) X(clMemBlockingFreeINTEL) \
  X(clGetMemAllocInfoINTEL) X(clEnqueueMemFillINTEL) X(clEnqueueMemsetINTEL) X(clEnqueueMemcpyINTEL) \
  X(clEnqueueMigrateMemINTEL) X(clEnqueueMemAdviseINTEL) X(clGetImageRequirementsInfoEXT)

#define WEFT_REVISED_FUNCTIONS(X) \
  X(clCommandBarrierWithWaitListKHR) X(clCommandCopyBufferKHR) X(clCommandCopyBufferRectKHR) \
  X(clCommandCopyBufferToImageKHR) X(clCommandCopyImageKHR) X(clCommandCopyImageToBufferKHR) \
  X(clCommandFillBufferKHR) X(clCommandFillImageKHR) X(clCommandSVMMemcpyKHR) X(clCommandSVMMemFillKHR) \
  X(clCommandNDRangeKernelKHR) X(clUpdateMutableCommandsKHR)
// clang-format on

namespace weft::api {
namespace {

struct DispatchTable {
  cl_icd_dispatch up_to_3_0;
  decltype(&clGetKernelSuggestedLocalWorkSize) suggested_local_work_size;
};

cl_int refuse() {
  return api_call([] { fail(CL_INVALID_OPERATION, "the function belongs to an extension that Weft does not offer"); });
}

template <class Result, class... Parameters>
Result refused([[maybe_unused]] Parameters... parameters) {
  if constexpr (std::is_pointer_v<Result>) {
    give(std::get<sizeof...(Parameters) - 1>(std::tie(parameters...)), refuse());
    return nullptr;
  } else {
    return refuse();
  }
}

template <class Result, class... Parameters>
void set_refused(Result (*&slot)(Parameters...)) {
  slot = refused<Result, Parameters...>;
}

DispatchTable make_dispatch_table() {
  // The slots of Windows's extensions have no type here.
  std::array<cl_int (*)(), sizeof(DispatchTable) / sizeof(void*)> slots{};
  slots.fill(refuse);
  auto whole = std::bit_cast<DispatchTable>(slots);
  cl_icd_dispatch& table = whole.up_to_3_0;
#define WEFT_SET(name) table.name = name;
  WEFT_CORE_FUNCTIONS(WEFT_SET)
#define WEFT_REFUSE(name) set_refused(table.name);
  WEFT_REFUSED_FUNCTIONS(WEFT_REFUSE)
  table.clRetainDeviceEXT = clRetainDevice;
  table.clReleaseDeviceEXT = clReleaseDevice;
  table.clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo;
  whole.suggested_local_work_size = clGetKernelSuggestedLocalWorkSize;
  // No loader calls through these two, so cl_khr_icd 2.0 marks itself there.
  table.clGetPlatformIDs = std::bit_cast<cl_api_clGetPlatformIDs>(CL_ICD2_TAG_KHR);
  table.clUnloadCompiler = std::bit_cast<cl_api_clUnloadCompiler>(CL_ICD2_TAG_KHR);
  return whole;
}

/// A loader, for as long as it stays loaded: where it calls from, and how many libraries have been unloaded so far.
using Loader = std::pair<const void*, uint64_t>;

/// The last to count the platforms, and the last of those that went on to adopt this one.
thread_local Loader counting_loader, adopting_loader;

/// ocl-icd 2.3.5 lists a driver once for each variable that names it, and `weft run` has to set two.
bool has_adopted_already(const void* caller) {
  counting_loader.first = caller;
  const auto count_unloads = [](dl_phdr_info* library, size_t, void*) {
    counting_loader.second = library->dlpi_subs;
    return 1;
  };
  dl_iterate_phdr(count_unloads, nullptr);
  return counting_loader == adopting_loader;
}

/// Keeps the shared library that contains `address` loaded until the process exits.
void pin_library(const void* address) {
  Dl_info symbol{};
  link_map* library = nullptr;
  if (dladdr1(address, &symbol, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) return;
  dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

cl_int set_dispatch_data(cl_platform_id handle, void* data) {
  const void* caller = __builtin_return_address(0);
  return api_call(handle, [&](Platform& own) {
    // A loader frees `data` when it is unloaded, but any other loader in the process dispatches through it too.
    pin_library(caller);
    adopting_loader = counting_loader;
    icd_header.dispatch_data = data;
    own.renew_header();
  });
}

void* function_named(std::string_view name) {
#define WEFT_NAMED_AS(text, function) \
  if (name == (text)) return reinterpret_cast<void*>(&(function));
#define WEFT_NAMED(function) WEFT_NAMED_AS(#function, function)
#define WEFT_REVISED(function) WEFT_NAMED_AS(#function, khr::function)
  WEFT_CORE_FUNCTIONS(WEFT_NAMED)
  WEFT_EXTENSION_FUNCTIONS(WEFT_NAMED)
  WEFT_REVISED_FUNCTIONS(WEFT_REVISED)
  WEFT_NAMED_AS("clIcdGetFunctionAddressForPlatformKHR", clGetExtensionFunctionAddressForPlatform)
  WEFT_NAMED_AS("clIcdSetPlatformDispatchDataKHR", set_dispatch_data)
  WEFT_NAMED_AS("clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties)
  WEFT_NAMED_AS("clCreateProgramWithILKHR", clCreateProgramWithIL)
  WEFT_NAMED_AS("clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo)
  WEFT_NAMED_AS("clGetKernelSuggestedLocalWorkSizeKHR", clGetKernelSuggestedLocalWorkSize)
  WEFT_NAMED_AS("clSetKernelArgMemPointerINTEL", clSetKernelArgSVMPointer)
  WEFT_NAMED_AS("clLendDevicesWEFT", lend_devices)
  WEFT_NAMED_AS(tools::entry_name, tools::answer)
  return nullptr;
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* out, cl_uint* count) {
  return api_call([&] {
    require(out != nullptr ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "there is no room for any answer");
    static const DispatchTable table = [] {
      // A second loader in the process may be handed our objects before it has set its dispatch data. Loaders keep a
      // dispatch table there, so ours stands in.
      icd_header = {.dispatch = &table, .dispatch_data = &table};
      platform().renew_header();
      return make_dispatch_table();
    }();
    give(out, platform().handle());
    give(count, 1);
  });
}

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* out, cl_uint* count) {
  if (out == nullptr && count != nullptr && has_adopted_already(__builtin_return_address(0))) {
    *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
  }
  return clGetPlatformIDs(capacity, out, count);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return name != nullptr ? function_named(name) : nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id handle, const char* name) {
  return object_of(handle) != nullptr ? clGetExtensionFunctionAddress(name) : nullptr;
}

cl_int clUnloadCompiler() { return CL_SUCCESS; }
