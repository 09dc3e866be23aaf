// What platforms and devices say of themselves.
#include "api/answer.h"
#include "compiler/digest.h"
#include "runtime/capabilities.h"
#include "runtime/platform.h"
#include "runtime/print_buffer.h"

namespace weft::api {
namespace {

constexpr const char* version_text = "OpenCL 3.1 Weft " WEFT_VERSION;

void answer_names(const Answer& answer, const std::vector<Capability>& rows) {
  std::string names;
  for (const Capability& row : rows) names += concat(names.empty() ? "" : " ", row.name);
  answer.text(names);
}

void answer_versions(const Answer& answer, const std::vector<Capability>& rows) {
  std::vector<cl_name_version> list(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    list[i].version = rows[i].version;
    std::string_view(rows[i].name).copy(list[i].name, CL_NAME_VERSION_MAX_NAME_SIZE - 1);
  }
  answer.list(list);
}

std::string short_text(cl_version version) { return concat(CL_VERSION_MAJOR(version), '.', CL_VERSION_MINOR(version)); }

std::string il_text() {
  std::string text;
  for (const Capability& row : il_versions())
    text += concat(text.empty() ? "" : " ", row.name, '_', short_text(row.version));
  return text;
}

/// An answer that is a number of some width.
struct Number {
  cl_device_info name;
  size_t bytes;
  uint64_t value;
};

Number narrow(cl_device_info name, uint64_t value) { return {name, sizeof(cl_uint), value}; }
Number flag(cl_device_info name, bool value) { return narrow(name, value ? CL_TRUE : CL_FALSE); }
/// A size_t, a cl_ulong or a bit field.
Number wide(cl_device_info name, uint64_t value) { return {name, sizeof(cl_ulong), value}; }

using Numbers = std::vector<Number>;

Numbers execution_numbers(const Device& device) {
  const DeviceTraits& traits = device.traits();
  const auto with_enqueue = [&](uint64_t value) { return traits.pipes_and_enqueue ? value : 0; };
  constexpr uint64_t queue_flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  return {
      wide(CL_DEVICE_TYPE, traits.type),
      narrow(CL_DEVICE_VENDOR_ID, traits.vendor_id),
      narrow(CL_DEVICE_NUMERIC_VERSION, opencl_version),
      narrow(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, compatible_language_version(traits)),
      narrow(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, CL_MAKE_VERSION(1, 0, 0)),
      narrow(CL_DEVICE_REFERENCE_COUNT, device.parent() != nullptr ? device.application_references() : 1),
      narrow(CL_DEVICE_MAX_COMPUTE_UNITS, traits.compute_units),
      narrow(CL_DEVICE_MAX_CLOCK_FREQUENCY, traits.megahertz),
      narrow(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3),
      wide(CL_DEVICE_MAX_WORK_GROUP_SIZE, traits.max_work_group_size),
      wide(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, traits.work_group_multiple),
      narrow(CL_DEVICE_MAX_NUM_SUB_GROUPS, traits.max_work_group_size / traits.sub_group_sizes.front()),
      flag(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, false),
      flag(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, true),
      flag(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, true),
      flag(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, true),
      flag(CL_DEVICE_COMPILER_AVAILABLE, true),
      flag(CL_DEVICE_LINKER_AVAILABLE, true),
      flag(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, true),
      flag(CL_DEVICE_LUID_VALID_KHR, false),
      wide(CL_DEVICE_LUID_KHR, 0),
      narrow(CL_DEVICE_NODE_MASK_KHR, 0),
      wide(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL | (traits.native_kernels ? CL_EXEC_NATIVE_KERNEL : 0)),
      wide(CL_DEVICE_PROFILING_TIMER_RESOLUTION, 1),
      wide(CL_DEVICE_PRINTF_BUFFER_SIZE, PrintBuffer::capacity),
      narrow(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, traits.partitions ? traits.compute_units : 0),
      wide(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, traits.affinity_domains),
      wide(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, queue_flags),
      wide(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, with_enqueue(queue_flags)),
      narrow(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, with_enqueue(limits::device_queue_preferred_bytes)),
      narrow(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, with_enqueue(limits::device_queue_bytes)),
      narrow(CL_DEVICE_MAX_ON_DEVICE_QUEUES, with_enqueue(limits::device_queues)),
      narrow(CL_DEVICE_MAX_ON_DEVICE_EVENTS, with_enqueue(limits::device_events)),
      wide(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
           with_enqueue(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)),
      flag(CL_DEVICE_PIPE_SUPPORT, traits.pipes_and_enqueue),
      narrow(CL_DEVICE_MAX_PIPE_ARGS, with_enqueue(16)),
      narrow(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, with_enqueue(16)),
      narrow(CL_DEVICE_PIPE_MAX_PACKET_SIZE, with_enqueue(limits::pipe_packet_bytes)),
      wide(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR,
           CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR |
               with_enqueue(CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR)),
      wide(CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR, queue_flags),
      wide(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, 0),
      wide(CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR, mutable_dispatch_fields),
  };
}

Numbers memory_numbers(Device& device) {
  const DeviceTraits& traits = device.traits();
  const uint64_t usm = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
  const uint64_t coherent_usm = !traits.reaches_host ? 0
                                : (traits.svm & CL_DEVICE_SVM_ATOMICS) == 0
                                    ? usm
                                    : usm | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL |
                                          CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
  return {
      narrow(CL_DEVICE_ADDRESS_BITS, 64),
      flag(CL_DEVICE_ENDIAN_LITTLE, true),
      flag(CL_DEVICE_ERROR_CORRECTION_SUPPORT, false),
      flag(CL_DEVICE_HOST_UNIFIED_MEMORY, device.memory() == &host_memory()),
      wide(CL_DEVICE_GLOBAL_MEM_SIZE, traits.global_bytes),
      wide(CL_DEVICE_MAX_MEM_ALLOC_SIZE, traits.max_allocation_bytes),
      narrow(CL_DEVICE_MEM_BASE_ADDR_ALIGN, 8 * allocation_alignment),
      narrow(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, allocation_alignment),
      narrow(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE),
      narrow(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, traits.cache_line_bytes),
      wide(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, traits.cache_bytes),
      narrow(CL_DEVICE_LOCAL_MEM_TYPE, traits.dedicated_local_memory ? CL_LOCAL : CL_GLOBAL),
      wide(CL_DEVICE_LOCAL_MEM_SIZE, traits.local_bytes),
      wide(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, traits.constant_bytes),
      narrow(CL_DEVICE_MAX_CONSTANT_ARGS, 64),
      wide(CL_DEVICE_MAX_PARAMETER_SIZE, traits.parameter_bytes),
      wide(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 1 << 20),
      wide(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 1 << 20),
      wide(CL_DEVICE_SVM_CAPABILITIES, traits.svm),
      narrow(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 0),
      narrow(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 0),
      narrow(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 0),
      wide(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, coherent_usm),
      wide(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, coherent_usm),
      wide(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, coherent_usm),
      wide(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, coherent_usm),
      wide(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL,
           (traits.svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 ? coherent_usm : 0),
      flag(CL_DEVICE_IMAGE_SUPPORT, true),
      narrow(CL_DEVICE_MAX_READ_IMAGE_ARGS, 128),
      narrow(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 64),
      narrow(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 64),
      narrow(CL_DEVICE_MAX_SAMPLERS, 16),
      wide(CL_DEVICE_IMAGE2D_MAX_WIDTH, limits::image2d_size),
      wide(CL_DEVICE_IMAGE2D_MAX_HEIGHT, limits::image2d_size),
      wide(CL_DEVICE_IMAGE3D_MAX_WIDTH, limits::image3d_size),
      wide(CL_DEVICE_IMAGE3D_MAX_HEIGHT, limits::image3d_size),
      wide(CL_DEVICE_IMAGE3D_MAX_DEPTH, limits::image3d_size),
      wide(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, limits::image_layers),
      wide(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, limits::image_buffer_pixels),
      narrow(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 1),
      narrow(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 1),
  };
}

Numbers arithmetic_numbers() {
  constexpr uint64_t ieee =
      CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
  constexpr uint64_t atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                               CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                               CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  constexpr uint64_t float_atomics = 0x70007;  // Load and store, add, min and max; in global and local memory.
  Numbers numbers{
      wide(CL_DEVICE_HALF_FP_CONFIG, CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA),
      wide(CL_DEVICE_SINGLE_FP_CONFIG, ieee | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
      wide(CL_DEVICE_DOUBLE_FP_CONFIG, ieee),
      wide(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomics),
      wide(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
      wide(CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT, float_atomics),
      wide(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT, float_atomics),
      wide(CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT, float_atomics),
      wide(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
           CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR),
  };
  // Work-items are widened, so a kernel gains nothing from vector types of its own.
  const auto add_widths = [&](cl_device_info preferred, cl_device_info native) {
    numbers.push_back(narrow(preferred, 1));
    numbers.push_back(narrow(native, 1));
  };
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR);
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT);
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT);
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG);
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF);
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  add_widths(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE);
  return numbers;
}

void answer_number(Device& device, cl_device_info name, const Answer& answer) {
  static_assert(std::endian::native == std::endian::little && sizeof(size_t) == sizeof(cl_ulong));
  for (const Numbers& numbers : {execution_numbers(device), memory_numbers(device), arithmetic_numbers()}) {
    const auto found = std::ranges::find(numbers, name, &Number::name);
    if (found != numbers.end()) return answer.bytes(&found->value, found->bytes);
  }
  unknown_query(name);
}

std::vector<cl_device_partition_property> partition_types(const DeviceTraits& traits) {
  if (!traits.partitions) return {0};
  std::vector<cl_device_partition_property> types{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
  if (traits.affinity_domains != 0) types.push_back(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
  return types;
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, size_t capacity,
                                                        void* value, size_t* size) {
  return api_call(handle != nullptr ? handle : platform().handle(), [&](Platform&) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_PLATFORM_PROFILE: return answer.text("FULL_PROFILE");
      case CL_PLATFORM_VERSION: return answer.text(version_text);
      case CL_PLATFORM_NUMERIC_VERSION: return answer.as<cl_version>(opencl_version);
      case CL_PLATFORM_NAME:
      case CL_PLATFORM_VENDOR: return answer.text("Weft");
      case CL_PLATFORM_EXTENSIONS: return answer_names(answer, platform_extensions());
      case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer_versions(answer, platform_extensions());
      case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer.as<cl_ulong>(1);
      case CL_PLATFORM_ICD_SUFFIX_KHR: return answer.text("WEFT");
      default: unknown_query(name);
    }
  });
}

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Device& device) {
    const Answer answer(capacity, value, size);
    const DeviceTraits& traits = device.traits();
    switch (name) {
      case CL_DEVICE_NAME: return answer.text(traits.name);
      case CL_DEVICE_VENDOR: return answer.text("Weft");
      case CL_DEVICE_PROFILE: return answer.text("FULL_PROFILE");
      case CL_DEVICE_VERSION: return answer.text(version_text);
      case CL_DRIVER_VERSION: return answer.text(WEFT_VERSION);
      case CL_DEVICE_OPENCL_C_VERSION:
        return answer.text("OpenCL C " + short_text(compatible_language_version(traits)) + " Weft");
      case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return answer.text("v0000-01-01-00");
      case CL_DEVICE_BUILT_IN_KERNELS: return answer.text("");
      case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return answer_versions(answer, {});
      case CL_DEVICE_EXTENSIONS: return answer_names(answer, device_extensions(traits));
      case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer_versions(answer, device_extensions(traits));
      case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return answer_versions(answer, language_versions(traits));
      case CL_DEVICE_OPENCL_C_FEATURES: return answer_versions(answer, language_features(traits));
      case CL_DEVICE_IL_VERSION: return answer.text(il_text());
      case CL_DEVICE_ILS_WITH_VERSION: return answer_versions(answer, il_versions());
      case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: return answer.list(spirv_instruction_sets());
      case CL_DEVICE_SPIRV_EXTENSIONS: return answer.list(spirv_extensions());
      case CL_DEVICE_SPIRV_CAPABILITIES: return answer.list(spirv_capabilities(traits));
      case CL_DEVICE_AVAILABLE: return answer.as<cl_bool>(is_device_available(device) ? CL_TRUE : CL_FALSE);
      case CL_DEVICE_PLATFORM: return answer.handle(&platform());
      case CL_DEVICE_PARENT_DEVICE: return answer.handle(device.parent());
      case CL_DEVICE_PARTITION_PROPERTIES: return answer.list(partition_types(traits));
      case CL_DEVICE_PARTITION_TYPE: return answer.list(device.origin().properties);
      case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer.list(traits.max_local_size);
      case CL_DEVICE_SUB_GROUP_SIZES_INTEL: return answer.list(traits.sub_group_sizes);
      case CL_DEVICE_UUID_KHR: return answer.list(traits.uuid);
      case CL_DRIVER_UUID_KHR: return answer.bytes(compiler::digest_of({version_text}).data(), CL_UUID_SIZE_KHR);
      case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
      case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
        return answer.as<cl_device_integer_dot_product_acceleration_properties_khr>({});
      default: return answer_number(device, name, answer);
    }
  });
}
