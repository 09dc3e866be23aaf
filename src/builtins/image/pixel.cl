// Moves one whole pixel between memory and registers.
#include "builtins/image/image.h"

// An image in the application's memory need be aligned only for its channels.
typedef uchar Pixel1;
typedef ushort __attribute__((aligned(1))) Pixel2;
typedef uint __attribute__((aligned(1))) Pixel4;
typedef ulong __attribute__((aligned(2))) Pixel8;
typedef uint4 __attribute__((aligned(4))) Pixel16;

/// A slice spans fewer than 2^31 pixels, so a gather within one can use 32-bit indices.
#define PIXEL(bytes)                                  \
  ((global Pixel##bytes*)((global char*)image->data + \
                          at.z * image->slice_pitch))[at.y * (int)(image->row_pitch / bytes) + at.x]

SHARED uint4 __weft_load_pixel(Image image, uint bytes, int4 at) {
  switch (bytes) {
    case 1: return (uint4)(PIXEL(1), 0, 0, 0);
    case 2: return (uint4)(PIXEL(2), 0, 0, 0);
    case 4: return (uint4)(PIXEL(4), 0, 0, 0);
    case 8: {
      const ulong bits = PIXEL(8);
      return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0);
    }
    default: return PIXEL(16);
  }
}

SHARED void __weft_store_pixel(Image image, uint bytes, int4 at, uint4 bits) {
  switch (bytes) {
    case 1: PIXEL(1) = bits.x; break;
    case 2: PIXEL(2) = bits.x; break;
    case 4: PIXEL(4) = bits.x; break;
    case 8: PIXEL(8) = (ulong)bits.y << 32 | bits.x; break;
    default: PIXEL(16) = bits;
  }
}
