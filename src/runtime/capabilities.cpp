#include "runtime/capabilities.h"

namespace weft {
namespace {

constexpr cl_version version(unsigned major, unsigned minor, unsigned patch = 0) {
  return CL_MAKE_VERSION(major, minor, patch);
}

constexpr Capability extensions[] = {
    {"cl_khr_icd", version(2, 0)},
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_int64_base_atomics"},
    {"cl_khr_int64_extended_atomics"},
    {"cl_ext_float_atomics"},
    {"cl_khr_fp16"},
    {"cl_khr_fp64"},
    {"cl_khr_extended_bit_ops"},
    {"cl_khr_integer_dot_product", version(2, 0)},
    {"cl_khr_3d_image_writes"},
    {"cl_khr_depth_images"},
    {"cl_khr_image2d_from_buffer"},
    {"cl_ext_image_from_buffer"},
    {"cl_ext_image_requirements_info", version(0, 5)},
    {"cl_khr_subgroup_ballot"},
    {"cl_khr_subgroup_clustered_reduce"},
    {"cl_khr_subgroup_extended_types"},
    {"cl_khr_subgroup_non_uniform_arithmetic"},
    {"cl_khr_subgroup_non_uniform_vote"},
    {"cl_khr_subgroup_rotate"},
    {"cl_khr_subgroup_shuffle"},
    {"cl_khr_subgroup_shuffle_relative"},
    {"cl_intel_subgroups"},
    {"cl_intel_required_subgroup_size"},
    {"cl_ext_cxx_for_opencl"},
    {"cl_khr_il_program"},
    {"cl_khr_spirv_queries"},
    {"cl_khr_expect_assume"},
    {"cl_khr_spirv_linkonce_odr"},
    {"cl_khr_spirv_no_integer_wrap_decoration"},
    {"cl_khr_create_command_queue"},
    {"cl_khr_device_uuid"},
    {"cl_khr_extended_versioning"},
    {"cl_khr_suggested_local_work_size"},
    {"cl_khr_command_buffer", version(1, 0)},
    {"cl_khr_command_buffer_mutable_dispatch", version(0, 9, 5)},
    {"cl_intel_unified_shared_memory", version(1, 1), &DeviceTraits::reaches_host},
};

constexpr cl_version c3 = version(3, 0);

constexpr Capability languages[] = {
    {"OpenCL C", version(1, 0)},
    {"OpenCL C", version(1, 1)},
    {"OpenCL C", version(1, 2)},
    {"OpenCL C", version(2, 0), &DeviceTraits::pipes_and_enqueue},
    {"OpenCL C", c3},
    {"OpenCL C", version(3, 1)},
};

constexpr Capability features[] = {
    {"__opencl_c_3d_image_writes", c3},
    {"__opencl_c_atomic_order_acq_rel", c3},
    {"__opencl_c_atomic_order_seq_cst", c3},
    {"__opencl_c_atomic_scope_all_devices", c3},
    {"__opencl_c_atomic_scope_device", c3},
    {"__opencl_c_device_enqueue", c3, &DeviceTraits::pipes_and_enqueue},
    {"__opencl_c_fp64", c3},
    {"__opencl_c_generic_address_space", c3},
    {"__opencl_c_images", c3},
    {"__opencl_c_int64", c3},
    {"__opencl_c_integer_dot_product_input_4x8bit", c3},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", c3},
    {"__opencl_c_pipes", c3, &DeviceTraits::pipes_and_enqueue},
    {"__opencl_c_program_scope_global_variables", c3},
    {"__opencl_c_read_write_images", c3},
    {"__opencl_c_subgroups", c3},
    {"__opencl_c_work_group_collective_functions", c3},
    {"__opencl_c_ext_fp16_global_atomic_add", c3},
    {"__opencl_c_ext_fp16_global_atomic_load_store", c3},
    {"__opencl_c_ext_fp16_global_atomic_min_max", c3},
    {"__opencl_c_ext_fp16_local_atomic_add", c3},
    {"__opencl_c_ext_fp16_local_atomic_load_store", c3},
    {"__opencl_c_ext_fp16_local_atomic_min_max", c3},
    {"__opencl_c_ext_fp32_global_atomic_add", c3},
    {"__opencl_c_ext_fp32_global_atomic_min_max", c3},
    {"__opencl_c_ext_fp32_local_atomic_add", c3},
    {"__opencl_c_ext_fp32_local_atomic_min_max", c3},
    {"__opencl_c_ext_fp64_global_atomic_add", c3},
    {"__opencl_c_ext_fp64_global_atomic_min_max", c3},
    {"__opencl_c_ext_fp64_local_atomic_add", c3},
    {"__opencl_c_ext_fp64_local_atomic_min_max", c3},
};

std::vector<Capability> offered(std::span<const Capability> table, const DeviceTraits& traits) {
  std::vector<Capability> rows;
  for (const Capability& row : table) {
    if (row.needs == nullptr || traits.*row.needs) rows.push_back(row);
  }
  return rows;
}

}  // namespace

std::vector<Capability> platform_extensions() { return offered(extensions, {}); }
std::vector<Capability> device_extensions(const DeviceTraits& traits) { return offered(extensions, traits); }
std::vector<Capability> language_features(const DeviceTraits& traits) { return offered(features, traits); }

std::vector<Capability> language_versions(const DeviceTraits& traits) { return offered(languages, traits); }

cl_version compatible_language_version(const DeviceTraits& traits) {
  return traits.pipes_and_enqueue ? opencl_version : version(1, 2);
}

std::vector<Capability> il_versions() {
  std::vector<Capability> rows;
  for (unsigned minor = 0; minor <= 4; ++minor) rows.push_back({"SPIR-V", version(1, minor)});
  return rows;
}

compiler::Language language_of(const DeviceTraits& traits) {
  compiler::Language language{.device_version = 310, .fast_fma = traits.fast_fma};
  for (const Capability& row : device_extensions(traits)) language.extensions.emplace_back(row.name);
  for (const Capability& row : language_features(traits)) language.features.emplace_back(row.name);
  return language;
}

std::vector<const char*> spirv_instruction_sets() { return {"OpenCL.std"}; }

std::vector<const char*> spirv_extensions() {
  return {"SPV_KHR_bit_instructions",
          "SPV_KHR_integer_dot_product",
          "SPV_KHR_expect_assume",
          "SPV_KHR_linkonce_odr",
          "SPV_KHR_no_integer_wrap_decoration",
          "SPV_KHR_subgroup_rotate",
          "SPV_EXT_shader_atomic_float_add",
          "SPV_EXT_shader_atomic_float16_add",
          "SPV_EXT_shader_atomic_float_min_max",
          "SPV_INTEL_subgroups"};
}

std::vector<cl_uint> spirv_capabilities(const DeviceTraits& traits) {
  std::vector<cl_uint> numbers{
      4,    5,    6,    7,    8,  // Addresses, Linkage, Kernel, Vector16, Float16Buffer
      9,    10,   11,   12,       // Float16, Float64, Int64, Int64Atomics
      13,   14,   18,   20,       // ImageBasic, ImageReadWrite, Groups, LiteralSampler
      22,   38,   39,   58,       // Int16, GenericPointer, Int8, SubgroupDispatch
      43,   44,   46,   47,       // Sampled1D, Image1D, SampledBuffer, ImageBuffer
      61,   62,   63,   64,       // GroupNonUniform, and its Vote, Arithmetic and Ballot
      65,   66,   67,   6026,     // Its Shuffle, ShuffleRelative, Clustered and RotateKHR
      5568, 5569, 5570,           // SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL
      5612, 5613, 5616,           // AtomicFloat32MinMaxEXT, 64 and 16
      6033, 6034, 6095,           // AtomicFloat32AddEXT, 64 and 16
      6017, 6018, 6019, 6025,     // DotProductInput4x8Bit, its Packed, DotProduct, BitInstructions
      5629,                       // ExpectAssumeKHR
  };
  if (traits.pipes_and_enqueue) numbers.insert(numbers.end(), {17, 19});  // Pipes, DeviceEnqueue
  return numbers;
}

}  // namespace weft
