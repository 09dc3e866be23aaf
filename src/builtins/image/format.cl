// Image formats: from a pixel's bits to its colour, and back.
#include "builtins/image/image.h"

#pragma OPENCL FP_CONTRACT ON

#define TO_FLOAT(x) __builtin_convertvector(x, float4)

static bool is_srgb(uint order) { return order == CLK_sRGBA || order == CLK_sBGRA || order == CLK_sRGBx; }
static bool is_snorm(uint type) { return type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16; }
static bool is_float(uint type) { return type == CLK_FLOAT || type == CLK_HALF_FLOAT; }
static bool is_signed_integer(uint type) { return type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32; }
static bool is_integer(uint type) { return type >= CLK_SIGNED_INT8 && type <= CLK_UNSIGNED_INT32; }
static bool is_signed(uint type) { return is_snorm(type) || is_signed_integer(type); }

static uint channel_count(uint order) {
  switch (order) {
    case CLK_R:
    case CLK_A:
    case CLK_INTENSITY:
    case CLK_LUMINANCE:
    case CLK_DEPTH: return 1;
    case CLK_RG:
    case CLK_RA: return 2;
    default: return 4;
  }
}

static uint channel_bytes(uint type) {
  const bool one =
      type == CLK_UNORM_INT8 || type == CLK_SNORM_INT8 || type == CLK_SIGNED_INT8 || type == CLK_UNSIGNED_INT8;
  const bool four = type == CLK_FLOAT || type == CLK_SIGNED_INT32 || type == CLK_UNSIGNED_INT32;
  return one ? 1 : four ? 4 : 2;
}

SHARED uint __weft_pixel_bytes(FORMAT_PARAMETERS) {
  if (type == CLK_UNORM_SHORT_565 || type == CLK_UNORM_SHORT_555) return 2;
  if (type == CLK_UNORM_INT_101010 || type == CLK_UNORM_INT_101010_2) return 4;
  return channel_count(order) * channel_bytes(type);
}

/// For channels of fewer than 32 bits: how many bits each has, and where in its word it starts.
static uint4 field_widths(uint type) {
  if (type == CLK_UNORM_SHORT_565) return (uint4)(5, 6, 5, 1);
  if (type == CLK_UNORM_SHORT_555) return (uint4)(5, 5, 5, 1);
  if (type == CLK_UNORM_INT_101010 || type == CLK_UNORM_INT_101010_2) return (uint4)(10, 10, 10, 2);
  return channel_bytes(type) == 1 ? 8 : 16;
}

static uint4 field_starts(uint type) {
  if (type == CLK_UNORM_SHORT_565) return (uint4)(11, 5, 0, 16);
  if (type == CLK_UNORM_SHORT_555) return (uint4)(10, 5, 0, 15);
  if (type == CLK_UNORM_INT_101010) return (uint4)(20, 10, 0, 30);
  if (type == CLK_UNORM_INT_101010_2) return (uint4)(22, 12, 2, 0);
  return channel_bytes(type) == 1 ? (uint4)(0, 8, 16, 24) : (uint4)(0, 16, 0, 16);
}

static uint4 field_masks(uint type) { return ((uint4)1 << field_widths(type)) - 1; }
static int4 highest_values(uint type) { return as_int4(field_masks(type) >> (is_signed(type) ? 1 : 0)); }
static bool fills_two_words(uint type) { return field_widths(type).x == 16; }

/// x^2.4 is x^2 times a polynomial in sqrt(x), within 1e-6.
static float4 linear_from_srgb(float4 c) {
  const float4 x = (c - 1.0f) * (1.0f / 1.055f) + 1.0f;
  const float4 d = __builtin_elementwise_sqrt(x) - 1.0f;
  const float4 high = ((0.144811406f * d + 0.246420676f) * d + 0.206096849f) * d + 0.0582583181f;
  const float4 root = (((high * d + 0.047248594f) * d - 0.0785676078f) * d + 0.800045538f) * d + 1.0f;
  return c <= 0.04045f ? c * (1.0f / 12.92f) : x * x * root;
}

/// c^(1/2.4) is a polynomial in the fourth root of c, within 1e-5.
static float4 srgb_from_linear(float4 c) {
  const float4 d = __builtin_elementwise_sqrt(__builtin_elementwise_sqrt(c)) - 1.0f;
  const float4 high = (0.0773060854f * d + 0.115537186f) * d + 0.109204803f;
  const float4 less_one = (((high * d - 0.0318002756f) * d + 0.560145577f) * d + 1.66690532f) * d;
  return c < 0.0031308f ? c * 12.92f : 1.055f * less_one + 1.0f;
}

SHARED uint4 __weft_unpack_channels(FORMAT_PARAMETERS, uint4 bits) {
  if (channel_bytes(type) == 4) return bits;
  const uint4 words = fills_two_words(type) ? bits.xxyy : bits.xxxx;
  const uint4 spare = 32 - field_widths(type);
  const int4 fields = is_signed(type) ? as_int4(words << (spare - field_starts(type))) >> as_int4(spare)
                                      : as_int4(words >> field_starts(type) & field_masks(type));
  if (is_integer(type)) return as_uint4(fields);
  if (type == CLK_HALF_FLOAT) return as_uint4(TO_FLOAT(as_half4(__builtin_convertvector(fields, ushort4))));
  if (is_snorm(type)) return as_uint4(TO_FLOAT(__builtin_elementwise_max(fields, -highest_values(type))));
  float4 channels = TO_FLOAT(fields);
  if (is_srgb(order)) channels.xyz = linear_from_srgb(channels * (1.0f / 255)).xyz * 255;
  return as_uint4(channels);
}

SHARED uint4 __weft_colour_of(FORMAT_PARAMETERS, uint4 c) {
  if (!is_integer(type) && !is_float(type)) c = as_uint4(as_float4(c) * (1.0f / TO_FLOAT(highest_values(type))));
  const uint one = is_integer(type) ? 1 : as_uint(1.0f);
  switch (order) {
    case CLK_R:
    case CLK_DEPTH: return (uint4)(c.x, 0, 0, one);
    case CLK_A: return (uint4)(0, 0, 0, c.x);
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return (uint4)(c.xxx, one);
    case CLK_RG: return (uint4)(c.xy, 0, one);
    case CLK_RA: return (uint4)(c.x, 0, 0, c.y);
    case CLK_RGB: return (uint4)(c.xyz, one);
    case CLK_BGRA:
    case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_ABGR: return c.wzyx;
    default: return c;
  }
}

static uint4 channels_of(uint order, uint4 colour) {
  switch (order) {
    case CLK_A:
    case CLK_ARGB: return colour.wxyz;
    case CLK_RA: return colour.xwyz;
    case CLK_RGB: return (uint4)(colour.xyz, 0);
    case CLK_BGRA:
    case CLK_sBGRA: return colour.zyxw;
    case CLK_ABGR: return colour.wzyx;
    default: return colour;
  }
}

/// Saturated and rounded to nearest even. Only the low bits of each field count.
static uint4 fields_of(FORMAT_PARAMETERS, uint4 channels) {
  const int4 highest = highest_values(type);
  if (is_signed_integer(type)) {
    return as_uint4(__builtin_elementwise_min(__builtin_elementwise_max(as_int4(channels), ~highest), highest));
  }
  if (is_integer(type)) return __builtin_elementwise_min(channels, as_uint4(highest));
  float4 x = as_float4(channels);
  if (type == CLK_HALF_FLOAT) return __builtin_convertvector(as_ushort4(__builtin_convertvector(x, half4)), uint4);
  if (is_srgb(order)) x.xyz = srgb_from_linear(limited(x, 0, 1)).xyz;
  x *= TO_FLOAT(highest);
  x = is_snorm(type) ? limited(x == x ? x : 0, TO_FLOAT(~highest), TO_FLOAT(highest))
                     : limited(x, 0, TO_FLOAT(highest));
  return as_uint4(x + 0x1.8p23f);
}

SHARED uint4 __weft_pack_colour(FORMAT_PARAMETERS, uint4 colour) {
  const uint4 channels = channels_of(order, colour);
  if (channel_bytes(type) == 4) return channels;
  const uint4 placed = (fields_of(FORMAT, channels) & field_masks(type)) << field_starts(type);
  const uint2 pairs = placed.even | placed.odd;
  return fills_two_words(type) ? (uint4)(pairs, 0, 0) : (uint4)(pairs.x | pairs.y, 0, 0, 0);
}
