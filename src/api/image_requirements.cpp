// cl_ext_image_requirements_info: what an image would need, before it is made.

#include <bit>

#include "api/answer.h"
#include "api/image_checks.h"
#include "api/memory_checks.h"
#include "runtime/capabilities.h"

namespace weft::api {
namespace {

constexpr cl_image_format widest_format{CL_RGBA, CL_FLOAT};

/// Here a type or a size of 0 stands for any.
size_t checked_size_limit(cl_image_requirements_info_ext name, cl_mem_object_type type) {
  const ImageShape shape(type);
  const bool has_dimension = name == CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT ? shape.has_height
                             : name == CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT
                                 ? shape.has_depth
                                 : name == CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT || shape.has_layers;
  require(type == 0 || (is_image_type(type) && has_dimension), CL_INVALID_IMAGE_DESCRIPTOR,
          "image_type is not a type of image with that dimension");
  if (name == CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT) return limits::image_layers;
  return longest_side(type != 0 ? type : CL_MEM_OBJECT_IMAGE3D);
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_int clGetImageRequirementsInfoEXT(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                     const cl_image_format* format, const cl_image_desc* desc,
                                     cl_image_requirements_info_ext name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Context&) {
    checked_memory_properties(properties);
    check_memory_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
    const cl_image_format& pixel = format != nullptr ? *format : widest_format;
    require(pixel_bytes(pixel) != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the channel order and type do not go together");
    const auto layout = [&] { return checked_layout(&pixel, desc, CL_INVALID_IMAGE_DESCRIPTOR); };
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT:
      case CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT:
      case CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT:
        return answer.as<size_t>(std::bit_ceil(desc != nullptr ? layout().pixel_bytes : pixel_bytes(pixel)));
      case CL_IMAGE_REQUIREMENTS_SIZE_EXT:
        require(format != nullptr && desc != nullptr, CL_INVALID_VALUE, "image_format or image_desc is null");
        return answer.as<size_t>(with_pitches(layout(), *desc, CL_INVALID_IMAGE_DESCRIPTOR).bytes());
      case CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT:
      case CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT:
      case CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT:
      case CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT:
        return answer.as<cl_uint>(checked_size_limit(name, desc != nullptr ? desc->image_type : 0));
      default: unknown_query(name);
    }
  });
}
