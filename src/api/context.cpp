#include "api/answer.h"
#include "api/device_list.h"
#include "runtime/event.h"
#include "runtime/platform.h"

namespace weft::api {
namespace {

template <class FindDevices>
cl_context create_context(const cl_context_properties* list, Context::ErrorCallback callback, cl_int* error,
                          FindDevices find, const char* function = __builtin_FUNCTION()) {
  const auto create = [&](Platform& own) {
    auto properties = read_properties(list, CL_INVALID_PROPERTY, [&](auto name, auto value) {
      if (name == CL_CONTEXT_INTEROP_USER_SYNC) return value == CL_TRUE || value == CL_FALSE;
      if (name != CL_CONTEXT_PLATFORM) return false;
      require(static_cast<uint64_t>(value) == as_address(own.handle()), CL_INVALID_PLATFORM,
              "CL_CONTEXT_PLATFORM is not Weft");
      return true;
    });
    check_optional_callback(callback.function, callback.user_data);
    return make<Context>(find(), std::move(properties), callback);
  };
  return api_create(platform().handle(), error, create, function);
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* handles,
                           void (*notify)(const char*, const void*, size_t, void*), void* user_data, cl_int* error) {
  return create_context(properties, {notify, user_data}, error, [&] {
    std::vector<Ref<Device>> devices;
    for (cl_device_id handle : checked_filled_list(count, handles, "devices")) {
      Device& device = checked(handle);
      if (!std::ranges::contains(devices, &device, &Ref<Device>::get)) devices.emplace_back(device);
    }
    return devices;
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   void (*notify)(const char*, const void*, size_t, void*), void* user_data,
                                   cl_int* error) {
  return create_context(properties, {notify, user_data}, error, [&] { return devices_of_type(type); });
}

cl_int clRetainContext(cl_context handle) { return api_retain(handle); }

cl_int clReleaseContext(cl_context handle) {
  return api_call(handle, [](Context& context) {
    // After the last release, an application may free the user_data of its callbacks.
    if (context.application_references() == 1) wait_for_event_callbacks();
    release(context);
  });
}

cl_int clGetContextInfo(cl_context handle, cl_context_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Context& context) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_CONTEXT_REFERENCE_COUNT: return answer.as<cl_uint>(context.application_references());
      case CL_CONTEXT_NUM_DEVICES: return answer.as<cl_uint>(context.devices().size());
      case CL_CONTEXT_PROPERTIES: return answer.list(context.properties());
      case CL_CONTEXT_DEVICES: {
        std::vector<cl_device_id> handles;
        for (const Ref<Device>& device : context.devices()) handles.push_back(device->handle());
        return answer.list(handles);
      }
      default: unknown_query(name);
    }
  });
}

cl_int clSetContextDestructorCallback(cl_context handle, void (*notify)(cl_context, void*), void* user_data) {
  return api_call(handle, [&](Context& context) {
    require_not_null(notify, "pfn_notify");
    context.destructor_callbacks().add([=] { notify(handle, user_data); });
  });
}
