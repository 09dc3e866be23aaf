// What the image built-ins share.
//
// Each built-in reads the format from its image argument and hands it to SHARED functions as scalars. The format and
// the sampler are constants by the time that those are inlined, so one path through them is left.
#pragma once

#include "abi/image.h"
#include "builtins/work/work.h"

typedef const global struct WeftImage* Image;

/// Every image type: its name, its shape, the width of its coordinates, and the width of its pixels' values.
#define EACH_SAMPLED_IMAGE(X)              \
  X(image1d_t, shape_1d, , 4)              \
  X(image1d_array_t, shape_1d_array, 2, 4) \
  X(image2d_t, shape_2d, 2, 4)             \
  X(image2d_array_t, shape_2d_array, 4, 4) \
  X(image3d_t, shape_3d, 4, 4)             \
  X(image2d_depth_t, shape_2d, 2, )        \
  X(image2d_array_depth_t, shape_2d_array, 4, )
#define EACH_IMAGE(X) EACH_SAMPLED_IMAGE(X) X(image1d_buffer_t, shape_1d, , 4)

/// What an image with values of that width is read and written as: the suffix of the function, and the type.
#define VALUES_4(X, ...) \
  X(f, float, 4, __VA_ARGS__) X(h, half, 4, __VA_ARGS__) X(i, int, 4, __VA_ARGS__) X(ui, uint, 4, __VA_ARGS__)
#define VALUES_(X, ...) X(f, float, , __VA_ARGS__)

enum Shape { shape_1d, shape_1d_array, shape_2d, shape_2d_array, shape_3d };

#define DESCRIPTORS(Type, ...) \
  OPAQUE_CAST(handle, read_only Type) OPAQUE_CAST(handle, write_only Type) OPAQUE_CAST(handle, read_write Type)
EACH_IMAGE(DESCRIPTORS)
#define DESCRIPTOR(image) ((Image)__weft_cast_to_handle(image))

#define FORMAT_PARAMETERS uint order, uint type
#define FORMAT order, type
#define IMAGE_AND_FORMAT(image) DESCRIPTOR(image), DESCRIPTOR(image)->order, DESCRIPTOR(image)->type

/// A NaN becomes `low`. Each half is one instruction.
static inline float4 limited(float4 x, float4 low, float4 high) {
  x = x > low ? x : low;
  return x < high ? x : high;
}

/// Coordinates as (x, y, slice), where the slice is a layer or a depth. Those that the shape lacks are 0.
#define PLACES(T)                                                                 \
  HELPER T##4 place(enum Shape shape, T at) { return (T##4)(at, 0, 0, 0); }       \
  HELPER T##4 place(enum Shape shape, T##2 at) {                                  \
    return shape == shape_1d_array ? (T##4)(at.x, 0, at.y, 0) : (T##4)(at, 0, 0); \
  }                                                                               \
  HELPER T##4 place(enum Shape shape, T##4 at) { return (T##4)(at.xyz, 0); }
PLACES(int)
PLACES(float)

static inline bool has_rows(enum Shape shape) { return shape >= shape_2d; }
static inline bool has_layers(enum Shape shape) { return shape == shape_1d_array || shape == shape_2d_array; }

static inline int4 extent(Image image, enum Shape shape) {
  const int slices = shape == shape_3d ? image->depth : has_layers(shape) ? image->layers : 1;
  return (int4)(image->width, has_rows(shape) ? image->height : 1, slices, 1);
}

static inline bool is_inside(int4 at, int4 size) {
  return ((uint)at.x < (uint)size.x) & ((uint)at.y < (uint)size.y) & ((uint)at.z < (uint)size.z);
}

// A pixel passes through three forms: its *bits* as stored, zero-extended; its *channels* in the order of storage,
// as integers or floats; and its *colour*, which is (r, g, b, a). All travel as uint4.

uint __weft_pixel_bytes(FORMAT_PARAMETERS);
uint4 __weft_load_pixel(Image image, uint bytes, int4 at);
void __weft_store_pixel(Image image, uint bytes, int4 at, uint4 bits);

/// The channels of a normalised format keep their stored scale until `__weft_colour_of`, which comes after filtering.
uint4 __weft_unpack_channels(FORMAT_PARAMETERS, uint4 bits);
uint4 __weft_colour_of(FORMAT_PARAMETERS, uint4 channels);
uint4 __weft_pack_colour(FORMAT_PARAMETERS, uint4 colour);
