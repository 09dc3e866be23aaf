// An image as a kernel sees it. Read as C++ by the runtime and as OpenCL C by the built-ins.
#pragma once

/// Stands in the argument block; the kernel's image argument is its address.
/// The format is a launch fact, so loads of `order` and `type` become constants before the built-ins are inlined.
struct WeftImage {
  unsigned long data;  // Address of the first pixel.
  unsigned long row_pitch, slice_pitch;
  int width, height, depth;  // 1 where the image has no such dimension.
  int layers;                // 1 unless it is an array. Layers lie `slice_pitch` apart.
  unsigned order, type;      // cl_channel_order and cl_channel_type.
};

/// A sampler is these bits, which are Clang's CLK_* values, in a pointer-sized integer.
enum WeftSampler {
  WEFT_SAMPLER_NORMALIZED = 1,
  WEFT_SAMPLER_ADDRESS_MASK = 14,
  WEFT_SAMPLER_ADDRESS_NONE = 0,
  WEFT_SAMPLER_CLAMP_TO_EDGE = 2,
  WEFT_SAMPLER_CLAMP = 4,
  WEFT_SAMPLER_REPEAT = 6,
  WEFT_SAMPLER_MIRRORED_REPEAT = 8,
  WEFT_SAMPLER_NEAREST = 16,
  WEFT_SAMPLER_LINEAR = 32,
};
