// read_image*. No coordinate, however wild, leads outside the image's memory.
#include "builtins/image/image.h"

#pragma OPENCL FP_CONTRACT ON

OPAQUE_CAST(handle, sampler_t)

#define SAMPLING_PARAMETERS Image image, FORMAT_PARAMETERS, enum Shape shape, uint sampler
#define SAMPLING image, FORMAT, shape, sampler

static uint addressing(uint sampler) { return sampler & WEFT_SAMPLER_ADDRESS_MASK; }
static bool has_border(uint sampler) {
  return addressing(sampler) == WEFT_SAMPLER_CLAMP || addressing(sampler) == WEFT_SAMPLER_ADDRESS_NONE;
}

/// The channels at a place that the addressing mode has yet to be applied to. Under repeat, the place is at most one
/// texel outside. The border's channels are all zero in every format, since a missing alpha is filled in later.
SHARED uint4 __weft_texel(SAMPLING_PARAMETERS, int4 at) {
  const int4 size = extent(image, shape);
  const int4 nearest = __builtin_elementwise_min(__builtin_elementwise_max(at, (int4)0), size - 1);
  if (addressing(sampler) == WEFT_SAMPLER_REPEAT) {
    at = at < 0 ? size - 1 : at >= size ? 0 : at;
  } else if (!has_border(sampler)) {
    at = nearest;
  }
  if (!has_rows(shape)) at.y = 0;
  if (shape != shape_3d) at.z = has_layers(shape) ? nearest.z : 0;
  uint4 bits = 0;
  if (!has_border(sampler) || is_inside(at, size)) bits = __weft_load_pixel(image, __weft_pixel_bytes(FORMAT), at);
  return __weft_unpack_channels(FORMAT, bits);
}

/// The two texels of a row, or the four of a slice, from `at` onward.
SHARED float4 __weft_filter_slice(SAMPLING_PARAMETERS, int4 at, float2 far) {
#define TEXEL(x, y) as_float4(__weft_texel(SAMPLING, at + (int4)(x, y, 0, 0)))
  const float2 near = 1.0f - far;
  if (!has_rows(shape)) return near.x * TEXEL(0, 0) + far.x * TEXEL(1, 0);
  const float4 weights = (float4)(near.x, far.x, near.x, far.x) * (float4)(near.yy, far.yy);
  return weights.x * TEXEL(0, 0) + weights.y * TEXEL(1, 0) + weights.z * TEXEL(0, 1) + weights.w * TEXEL(1, 1);
}

BUILTIN SHARED uint4 __weft_sample(SAMPLING_PARAMETERS, int4 at) {
  return __weft_colour_of(FORMAT, __weft_texel(SAMPLING, at));
}

BUILTIN SHARED uint4 __weft_sample(SAMPLING_PARAMETERS, float4 coordinates) {
  const float4 size = __builtin_convertvector(extent(image, shape), float4);
  const bool linear = sampler & WEFT_SAMPLER_LINEAR;
  float4 u = coordinates;
  if (addressing(sampler) == WEFT_SAMPLER_REPEAT) u -= __builtin_elementwise_floor(u);
  if (addressing(sampler) == WEFT_SAMPLER_MIRRORED_REPEAT) {
    u = __builtin_elementwise_abs(u - 2.0f * __builtin_elementwise_roundeven(0.5f * u));
  }
  if (sampler & WEFT_SAMPLER_NORMALIZED) u *= size;
  if (linear) u -= 0.5f;
  if (has_layers(shape)) u.z = __builtin_elementwise_roundeven(coordinates.z);
  u = limited(u, -1.0f, size);

  const float4 corner = __builtin_elementwise_floor(u);
  const int4 at = __builtin_convertvector(corner, int4);
  if (!linear) return __weft_sample(SAMPLING, at);

  const float4 far = u - corner;
  float4 channels = __weft_filter_slice(SAMPLING, at, far.xy);
  if (shape == shape_3d) {
    channels = (1.0f - far.z) * channels + far.z * __weft_filter_slice(SAMPLING, at + (int4)(0, 0, 1, 0), far.xy);
  }
  return __weft_colour_of(FORMAT, as_uint4(channels));
}

static float4 colour_f4(uint4 colour) { return as_float4(colour); }
static float colour_f(uint4 colour) { return as_float(colour.x); }
static half4 colour_h4(uint4 colour) { return __builtin_convertvector(as_float4(colour), half4); }
static int4 colour_i4(uint4 colour) { return as_int4(colour); }
static uint4 colour_ui4(uint4 colour) { return colour; }

#define WITH_SAMPLER(suffix, T, n, Type, shape, Coordinates)                                          \
  BUILTIN T##n read_image##suffix(read_only Type image, sampler_t sampler, Coordinates at) {          \
    const uint bits = (ulong)__weft_cast_to_handle(sampler);                                          \
    return colour_##suffix##n(__weft_sample(IMAGE_AND_FORMAT(image), shape, bits, place(shape, at))); \
  }

#define WITHOUT_SAMPLER(suffix, T, n, Type, shape, Coordinates)                                      \
  BUILTIN T##n read_image##suffix(Type image, Coordinates at) {                                      \
    return colour_##suffix##n(                                                                       \
        __weft_sample(IMAGE_AND_FORMAT(image), shape, WEFT_SAMPLER_ADDRESS_NONE, place(shape, at))); \
  }

#define SAMPLED_READS(Type, shape, width, values) \
  VALUES_##values(WITH_SAMPLER, Type, shape, int##width) VALUES_##values(WITH_SAMPLER, Type, shape, float##width)
#define PLAIN_READS(Type, shape, width, values)                       \
  VALUES_##values(WITHOUT_SAMPLER, read_only Type, shape, int##width) \
      VALUES_##values(WITHOUT_SAMPLER, read_write Type, shape, int##width)

EACH_SAMPLED_IMAGE(SAMPLED_READS)
EACH_IMAGE(PLAIN_READS)
