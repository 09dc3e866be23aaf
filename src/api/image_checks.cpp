#include "api/image_checks.h"

#include <limits>

#include "runtime/capabilities.h"
#include "support/error.h"

namespace weft::api {

size_t longest_side(cl_mem_object_type type) {
  return type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? limits::image_buffer_pixels
         : type == CL_MEM_OBJECT_IMAGE3D      ? limits::image3d_size
                                              : limits::image2d_size;
}

ImageLayout checked_layout(const cl_image_format* format, const cl_image_desc* desc, cl_int size_error) {
  require(format != nullptr && pixel_bytes(*format) != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "image_format is null, or its channel order and type do not go together");
  require(desc != nullptr && is_image_type(desc->image_type), CL_INVALID_IMAGE_DESCRIPTOR,
          "image_desc is null, or its image_type is not an image type");
  require(desc->num_mip_levels == 0 && desc->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR,
          "num_mip_levels and num_samples must be 0");
  const ImageShape shape(desc->image_type);
  const size_t side = longest_side(desc->image_type);
  const auto size = [&](bool present, size_t value, size_t limit, const char* name) {
    require(!present || (value != 0 && value <= limit), size_error, name, " is ", value, ", and must be from 1 to ",
            limit);
    return present ? value : 1;
  };
  return {.format = *format,
          .pixel_bytes = pixel_bytes(*format),
          .width = size(true, desc->image_width, side, "image_width"),
          .height = size(shape.has_height, desc->image_height, side, "image_height"),
          .depth = size(shape.has_depth, desc->image_depth, side, "image_depth"),
          .layers = size(shape.has_layers, desc->image_array_size, limits::image_layers, "image_array_size")};
}

ImageLayout with_pitches(ImageLayout layout, size_t row_pitch, size_t slice_pitch, cl_int error) {
  layout.row_pitch = row_pitch != 0 ? row_pitch : layout.width * layout.pixel_bytes;
  require(layout.row_pitch >= layout.width * layout.pixel_bytes && layout.row_pitch % layout.pixel_bytes == 0, error,
          "image_row_pitch must hold a row, and be a multiple of the pixel's size");
  // Kernels index a slice with 32-bit integers.
  require(layout.row_pitch / layout.pixel_bytes <= std::numeric_limits<int>::max() / layout.height,
          CL_INVALID_IMAGE_SIZE, "one slice spans 2^31 pixels or more");
  layout.slice_pitch = slice_pitch != 0 ? slice_pitch : layout.row_pitch * layout.height;
  require(layout.slice_pitch >= layout.row_pitch * layout.height && layout.slice_pitch % layout.row_pitch == 0, error,
          "image_slice_pitch must hold a slice, and be a multiple of the row pitch");
  require(layout.slice_pitch <= std::numeric_limits<size_t>::max() / (layout.depth * layout.layers),
          CL_INVALID_IMAGE_SIZE, "image_slice_pitch is too large");
  return layout;
}

ImageLayout with_pitches(const ImageLayout& layout, const cl_image_desc& desc, cl_int error) {
  return with_pitches(layout, desc.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? 0 : desc.image_row_pitch,
                      ImageShape(desc.image_type).has_slices() ? desc.image_slice_pitch : 0, error);
}

}  // namespace weft::api
