// Pixel formats, and how an image lies in its storage.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "abi/opencl.h"
#include "compiler/launch_range.h"

namespace weft {

/// 0 if the specification has no such format.
size_t pixel_bytes(const cl_image_format& format);

/// The formats that Weft offers for a type of image, with any access.
std::vector<cl_image_format> supported_formats(cl_mem_object_type type);

/// One pixel of a supported format, from a colour as clEnqueueFillImage takes it.
/// Needs a DefaultFloatingPointEnvironment.
std::array<std::byte, 16> encode_pixel(const cl_image_format& format, const void* colour);

bool is_image_type(cl_mem_object_type type);

struct ImageLayout {
  cl_image_format format{};
  size_t pixel_bytes = 0;
  size_t width = 1, height = 1, depth = 1, layers = 1;  // 1 where the image has no such dimension.
  size_t row_pitch = 0;
  size_t slice_pitch = 0;  // Between slices or layers.

  size_t bytes() const { return slice_pitch * depth * layers; }
};

/// Which dimensions a type of image has, apart from its width.
struct ImageShape {
  explicit ImageShape(cl_mem_object_type type)
      : has_depth(type == CL_MEM_OBJECT_IMAGE3D),
        has_height(has_depth || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY),
        has_layers(type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {}

  bool has_slices() const { return has_depth || has_layers; }

  bool has_depth, has_height, has_layers;
};

}  // namespace weft
