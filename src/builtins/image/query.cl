// get_image_*.
#include "builtins/image/image.h"

#define FOR_ACCESS(T, name, Type, ...)     \
  BUILTIN T get_image_##name(Type image) { \
    const Image i = DESCRIPTOR(image);     \
    return __VA_ARGS__;                    \
  }
#define QUERY(T, name, Type, ...)                   \
  FOR_ACCESS(T, name, read_only Type, __VA_ARGS__)  \
  FOR_ACCESS(T, name, write_only Type, __VA_ARGS__) \
  FOR_ACCESS(T, name, read_write Type, __VA_ARGS__)

#define ARRAY(Type) QUERY(size_t, array_size, Type, i->layers)

#define QUERIES_shape_1d(Type)
#define QUERIES_shape_1d_array(Type) ARRAY(Type)
#define QUERIES_shape_2d(Type) QUERY(int, height, Type, i->height) QUERY(int2, dim, Type, (int2)(i->width, i->height))
#define QUERIES_shape_2d_array(Type) QUERIES_shape_2d(Type) ARRAY(Type)
#define QUERIES_shape_3d(Type)        \
  QUERY(int, height, Type, i->height) \
  QUERY(int, depth, Type, i->depth)   \
  QUERY(int4, dim, Type, (int4)(i->width, i->height, i->depth, 0))

#define QUERIES(Type, shape, ...)              \
  QUERY(int, width, Type, i->width)            \
  QUERY(int, channel_order, Type, i->order)    \
  QUERY(int, channel_data_type, Type, i->type) \
  QUERIES_##shape(Type)

EACH_IMAGE(QUERIES)
