// Max pooling with overlapping windows, which also records where each maximum was.
//! let C 96 4096
//! let S 111
//! let P 55
//! global P P C
//! in f32 C*S*S -1 1
//! out f32 C*P*P
//! out i32 C*P*P
//! i32 S
//! i32 S
//! i32 3
//! i32 2
__kernel void run(__global const float* bottom, __global float* top, __global int* mask, int height, int width,
                  int window, int stride) {
  const int px = get_global_id(0), py = get_global_id(1), channel = get_global_id(2);
  const int y0 = py * stride, x0 = px * stride;
  const int y1 = min(y0 + window, height), x1 = min(x0 + window, width);
  __global const float* slice = bottom + channel * height * width;

  float best = -FLT_MAX;
  int where = -1;
  for (int y = y0; y < y1; ++y) {
    for (int x = x0; x < x1; ++x) {
      if (slice[y * width + x] > best) {
        where = y * width + x;
        best = slice[where];
      }
    }
  }
  const int index = (channel * get_global_size(1) + py) * get_global_size(0) + px;
  top[index] = best;
  mask[index] = where;
}
