// The block reads and writes of cl_intel_subgroups. Element `i` of a lane lies `i` widths, or `i` rows, further on.
#include "builtins/group/lanes.h"
#include "builtins/image/image.h"

typedef uint __attribute__((aligned(1))) unaligned_uint;

static int row_bytes(Image image) { return image->width * __weft_pixel_bytes(image->order, image->type); }
static global uchar* row_start(Image image, int y) { return (global uchar*)image->data + y * image->row_pitch; }

/// `at.x` counts bytes. Outside the image, the nearest word inside stands in.
SHARED uint __weft_read_word(Image image, int2 at) {
  const int bytes = row_bytes(image);
  const global uchar* row = row_start(image, clamped(at.y, 0, image->height - 1));
  if (bytes >= 4) return *(const global unaligned_uint*)(row + clamped(at.x, 0, bytes - 4));
  return as_uint((uchar4)(row[0], row[1 % bytes], row[2 % bytes], row[3 % bytes]));
}

SHARED void __weft_write_word(Image image, int2 at, uint value) {
  if (at.x >= 0 && at.x <= row_bytes(image) - 4 && (uint)at.y < (uint)image->height) {
    *(global unaligned_uint*)(row_start(image, at.y) + at.x) = value;
  }
}

#define EACH_ELEMENT(T) _Pragma("unroll") for (uint i = 0; i < sizeof(T) / sizeof(uint); ++i)
#define ELEMENT(value) ((private uint*)&value)[i]
#define PLACE (at + (int2)(4 * this_lane(), i))

#define READ_IMAGE(n, access)                                                          \
  BUILTIN uint##n intel_sub_group_block_read##n(access image2d_t image, int2 at) {     \
    uint##n value;                                                                     \
    EACH_ELEMENT(uint##n) ELEMENT(value) = __weft_read_word(DESCRIPTOR(image), PLACE); \
    return value;                                                                      \
  }

#define WRITE_IMAGE(n, access)                                                                  \
  BUILTIN void intel_sub_group_block_write##n(access image2d_t image, int2 at, uint##n value) { \
    EACH_ELEMENT(uint##n) __weft_write_word(DESCRIPTOR(image), PLACE, ELEMENT(value));          \
  }

#define BLOCKS(n)                                                               \
  BUILTIN uint##n intel_sub_group_block_read##n(const global uint* p) {         \
    uint##n value;                                                              \
    EACH_ELEMENT(uint##n) ELEMENT(value) = (p + this_lane())[i * lane_count()]; \
    return value;                                                               \
  }                                                                             \
  BUILTIN void intel_sub_group_block_write##n(global uint* p, uint##n value) {  \
    EACH_ELEMENT(uint##n)(p + this_lane())[i * lane_count()] = ELEMENT(value);  \
  }                                                                             \
  READ_IMAGE(n, read_only)                                                      \
  READ_IMAGE(n, read_write)                                                     \
  WRITE_IMAGE(n, write_only)                                                    \
  WRITE_IMAGE(n, read_write)

BLOCKS()
BLOCKS(2)
BLOCKS(4)
BLOCKS(8)
