// Making, building and describing programs.
#include "runtime/program.h"

#include "api/answer.h"
#include "runtime/callbacks.h"
#include "runtime/kernel.h"

namespace weft::api {
namespace {

using compiler::ModuleKind;
using Modules = std::vector<std::shared_ptr<const compiler::Module>>;

/// Those of the allowed devices that the list means: all if it is empty. A device stands for its sub-devices too, and
/// a sub-device that is not allowed for the nearest device above it that is.
std::vector<Device*> checked_devices(std::vector<Device*> allowed, cl_uint count, const cl_device_id* handles) {
  std::vector<const Device*> listed;
  for (cl_device_id handle : checked_list(count, handles, "device_list")) {
    const Device* device = &checked(handle);
    while (device != nullptr && !std::ranges::contains(allowed, device)) device = device->parent();
    require(device != nullptr, CL_INVALID_DEVICE,
            "device_list has a device that is not the context's or the program's");
    listed.push_back(device);
  }
  std::erase_if(allowed, [&](const Device* device) {
    return count != 0 && std::ranges::none_of(listed, [&](const Device* whole) { return device->is_within(*whole); });
  });
  return allowed;
}

std::vector<Device*> devices_of(const Context& context) {
  std::vector<Device*> devices;
  for (const Ref<Device>& device : context.devices()) devices.push_back(device.get());
  return devices;
}

Ref<Program> make_program(Context& context, Program::Origin origin, std::string text,
                          std::span<Device* const> devices) {
  std::vector<Build> builds;
  for (Device* device : devices) builds.push_back({*device});
  return make<Program>(context, origin, std::move(text), std::move(builds));
}

struct Notification {
  void (*function)(cl_program, void*);
  void* user_data;
};

/// Builds end before the call returns, so the callback comes first.
void conclude(const Program& program, const Notification& notification, const std::optional<std::string>& failure,
              cl_int error) {
  const Ref<const Program> alive(program);
  if (notification.function != nullptr) {
    run_callback([alive, notification] { notification.function(alive->handle(), notification.user_data); });
  }
  if (failure) fail(error, "the build failed:\n", failure->c_str());
}

std::map<std::string, std::string> checked_headers(const Context& context, cl_uint count, const cl_program* programs,
                                                   const char** names) {
  checked_list(count, programs, "input_headers");
  checked_list(count, names, "header_include_names");
  std::map<std::string, std::string> headers;
  for (cl_uint i = 0; i < count; ++i) {
    require_not_null(names[i], "a header's name");
    headers.emplace(names[i], checked_in(context, programs[i]).text());
  }
  return headers;
}

/// Empty if no input has anything for this device.
Modules link_inputs(const Context& context, std::span<const cl_program> programs, Device* device) {
  Modules modules;
  for (cl_program handle : programs) {
    const Program& input = checked_in(context, handle);
    if (!std::ranges::contains(input.devices(), device)) continue;
    const Build build = input.build_for(*device);
    require(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "an input program is still being built");
    if (build.module && build.module->kind != ModuleKind::executable) modules.push_back(build.module);
  }
  require(modules.empty() || modules.size() == programs.size(), CL_INVALID_OPERATION,
          "only some of the input programs hold a compiled object or a library for a device");
  return modules;
}

std::vector<std::string> binaries_of(const Program& program) {
  std::vector<std::string> binaries;
  for (const Build& build : program.builds())
    binaries.push_back(build.module ? compiler::write_binary(*build.module) : "");
  return binaries;
}

void answer_binaries(const Program& program, const Answer& answer, char* const* targets) {
  answer.reserve(program.devices().size() * sizeof(char*));
  if (targets == nullptr) return;
  for (const std::string& binary : binaries_of(program)) {
    if (char* target = *targets++) std::ranges::copy(binary, target);
  }
}

template <class List, class Function>
auto mapped(const List& list, Function function) {
  std::vector<std::invoke_result_t<Function, typename List::value_type>> results;
  for (const auto& each : list) results.push_back(std::invoke(function, each));
  return results;
}

cl_program_binary_type binary_type(const Build& build) {
  if (!build.module) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (build.module->kind) {
    case ModuleKind::object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case ModuleKind::library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    default: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

std::string text_of(const char* options) { return options != nullptr ? options : ""; }

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    checked_filled_list(count, strings, "strings");
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      require_not_null(strings[i], "an entry of strings");
      // Many programs count the terminator in the length.
      source.append(strings[i],
                    lengths != nullptr && lengths[i] != 0 ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    }
    return make_program(context, Program::Origin::source, std::move(source), devices_of(context));
  });
}

cl_program clCreateProgramWithIL(cl_context handle, const void* il, size_t length, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    const std::span bytes = checked_filled_list(length, static_cast<const char*>(il), "il");
    return make_program(context, Program::Origin::il, {bytes.begin(), bytes.end()}, devices_of(context));
  });
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    checked_filled_list(count, devices, "device_list");
    checked_devices(devices_of(context), count, devices);
    require(lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE, "lengths or binaries is null");
    std::vector<Build> builds;
    std::optional<Error> failure;
    for (cl_uint i = 0; i < count; ++i) {
      cl_int status = CL_SUCCESS;
      try {
        const std::span bytes = checked_filled_list(lengths[i], reinterpret_cast<const char*>(binaries[i]), "a binary");
        builds.push_back({checked(devices[i]), compiler::read_binary({bytes.data(), bytes.size()})});
      } catch (const Error& bad) {
        status = bad.code();
        if (!failure || status == CL_INVALID_VALUE) failure = bad;
      }
      if (statuses != nullptr) statuses[i] = status;
    }
    if (failure) throw Error(*failure);
    return make<Program>(context, Program::Origin::binary, "", std::move(builds));
  });
}

cl_program clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint count, const cl_device_id* devices,
                                             const char* /*names*/, cl_int* error) {
  return api_create(handle, error, [&](Context& context) -> Ref<Program> {
    checked_filled_list(count, devices, "device_list");
    checked_devices(devices_of(context), count, devices);
    fail(CL_INVALID_VALUE, "no device has built-in kernels");
  });
}

cl_int clRetainProgram(cl_program handle) { return api_retain(handle); }
cl_int clReleaseProgram(cl_program handle) { return api_release(handle); }

cl_int clSetProgramReleaseCallback(cl_program handle, void (*)(cl_program, void*), void*) {
  return api_call(
      handle, [](Program&) { fail(CL_INVALID_OPERATION, "no device runs destructors of program-scope variables"); });
}

cl_int clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size, const void* value) {
  return api_call(handle, [&](Program& program) {
    require(program.origin() == Program::Origin::il, CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    require_not_null(value, "spec_value");
    program.set_specialisation_constant(id, {static_cast<const char*>(value), size});
  });
}

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id* list, const char* options,
                      void (*notify)(cl_program, void*), void* user_data) {
  return api_call(handle, [&](Program& program) {
    const std::vector<Device*> devices = checked_devices(program.devices(), count, list);
    check_optional_callback(notify, user_data);
    require(program.origin() != Program::Origin::link, CL_INVALID_OPERATION, "the program was made by clLinkProgram");
    conclude(program, {notify, user_data}, program.compile(devices, text_of(options), ModuleKind::executable, {}),
             CL_BUILD_PROGRAM_FAILURE);
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint count, const cl_device_id* list, const char* options,
                        cl_uint header_count, const cl_program* header_programs, const char** header_names,
                        void (*notify)(cl_program, void*), void* user_data) {
  return api_call(handle, [&](Program& program) {
    const std::vector<Device*> devices = checked_devices(program.devices(), count, list);
    check_optional_callback(notify, user_data);
    auto headers = checked_headers(program.context(), header_count, header_programs, header_names);
    require(program.origin() == Program::Origin::source || program.origin() == Program::Origin::il,
            CL_INVALID_OPERATION, "the program has neither source nor IL");
    conclude(program, {notify, user_data},
             program.compile(devices, text_of(options), ModuleKind::object, std::move(headers)),
             CL_COMPILE_PROGRAM_FAILURE);
  });
}

cl_program clLinkProgram(cl_context handle, cl_uint count, const cl_device_id* list, const char* options,
                         cl_uint input_count, const cl_program* input_list, void (*notify)(cl_program, void*),
                         void* user_data, cl_int* error) {
  cl_program result = nullptr;  // A link that fails still gives a program, for its log.
  const cl_int status = api_call(handle, [&](Context& context) {
    const std::vector<Device*> devices = checked_devices(devices_of(context), count, list);
    const std::span inputs = checked_filled_list(input_count, input_list, "input_programs");
    check_optional_callback(notify, user_data);
    std::vector<Device*> linked = devices;
    std::erase_if(linked, [&](Device* device) { return link_inputs(context, inputs, device).empty(); });
    require(!linked.empty(), CL_INVALID_OPERATION, "the input programs hold no compiled object or library");
    const Ref<Program> program = make_program(context, Program::Origin::link, "", devices);
    const std::optional<std::string> failure = program->build(linked, text_of(options), [&](const Build& build) {
      return compiler::link(link_inputs(context, inputs, build.device.get()), text_of(options),
                            get_build_language(*build.device));
    });
    result = publish(program);
    conclude(*program, {notify, user_data}, failure, CL_LINK_PROGRAM_FAILURE);
  });
  give(error, status);
  return result;
}

cl_int clGetProgramInfo(cl_program handle, cl_program_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Program& program) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_PROGRAM_REFERENCE_COUNT: return answer.as<cl_uint>(program.application_references());
      case CL_PROGRAM_CONTEXT: return answer.handle(&program.context());
      case CL_PROGRAM_NUM_DEVICES: return answer.as<cl_uint>(program.devices().size());
      case CL_PROGRAM_DEVICES: return answer.list(mapped(program.devices(), &Device::handle));
      case CL_PROGRAM_SOURCE: return answer.text(program.origin() == Program::Origin::source ? program.text() : "");
      case CL_PROGRAM_IL: return answer.list(program.origin() == Program::Origin::il ? program.text() : "");
      case CL_PROGRAM_BINARY_SIZES:
        return answer.list(mapped(binaries_of(program), [](const std::string& binary) { return binary.size(); }));
      case CL_PROGRAM_BINARIES: return answer_binaries(program, answer, static_cast<char* const*>(value));
      case CL_PROGRAM_NUM_KERNELS: return answer.as<size_t>(kernel_names(program).size());
      case CL_PROGRAM_KERNEL_NAMES: {
        std::string names;
        for (const std::string& each : kernel_names(program)) names += (names.empty() ? "" : ";") + each;
        return answer.text(names);
      }
      case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
      case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: kernel_names(program); return answer.flag(false);
      default: unknown_query(name);
    }
  });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name, size_t capacity,
                             void* value, size_t* size) {
  return api_call(handle, [&](Program& program) {
    const Build build = program.build_for(checked(device));
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_PROGRAM_BUILD_STATUS: return answer.as<cl_build_status>(build.status);
      case CL_PROGRAM_BUILD_OPTIONS: return answer.text(build.options);
      case CL_PROGRAM_BUILD_LOG: return answer.text(build.log);
      case CL_PROGRAM_BINARY_TYPE: return answer.as<cl_program_binary_type>(binary_type(build));
      case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return answer.as<size_t>(build.module ? build.module->globals_bytes : 0);
      default: unknown_query(name);
    }
  });
}
