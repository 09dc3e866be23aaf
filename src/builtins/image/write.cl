// write_image*. A write outside the image is dropped.
#include "builtins/image/image.h"

SHARED void __weft_write(Image image, FORMAT_PARAMETERS, enum Shape shape, int4 at, uint4 colour) {
  const uint4 bits = __weft_pack_colour(FORMAT, colour);
  if (is_inside(at, extent(image, shape))) __weft_store_pixel(image, __weft_pixel_bytes(FORMAT), at, bits);
}

HELPER uint4 colour(float4 value) { return as_uint4(value); }
HELPER uint4 colour(float value) { return as_uint(value); }
HELPER uint4 colour(half4 value) { return as_uint4(__builtin_convertvector(value, float4)); }
HELPER uint4 colour(int4 value) { return as_uint4(value); }
HELPER uint4 colour(uint4 value) { return value; }

#define WRITE(suffix, T, n, Type, shape, Coordinates)                              \
  BUILTIN void write_image##suffix(Type image, Coordinates at, T##n value) {       \
    __weft_write(IMAGE_AND_FORMAT(image), shape, place(shape, at), colour(value)); \
  }

#define WRITES(Type, shape, width, values) \
  VALUES_##values(WRITE, write_only Type, shape, int##width) VALUES_##values(WRITE, read_write Type, shape, int##width)

EACH_IMAGE(WRITES)
