// What a description of an image may say.
#pragma once

#include "runtime/image_format.h"

namespace weft::api {

/// The limit on the width, height and depth of that type of image.
size_t longest_side(cl_mem_object_type type);

/// The format and the sizes, without pitches.
ImageLayout checked_layout(const cl_image_format* format, const cl_image_desc* desc, cl_int size_error);

/// Pitches of 0 mean no gaps.
ImageLayout with_pitches(ImageLayout layout, size_t row_pitch, size_t slice_pitch, cl_int error);

/// With those of the description's pitches that its type of image has.
ImageLayout with_pitches(const ImageLayout& layout, const cl_image_desc& desc, cl_int error);

}  // namespace weft::api
