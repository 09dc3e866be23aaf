// Video colour conversion: each work-item turns a 2 x 2 block into packed three-byte pixels.
//! let W 1918 7678
//! let H 1078 4318
//! global W//2 H//2
//! in u8 W*H*3//2 0 256
//! out u8 W*H*3
//! i32 W
//! i32 H
inline void put_pixel(__global uchar* rgb, int luma, int u, int v) {
  int c = 298 * (luma - 16) + 128;
  rgb[0] = clamp((c + 409 * v) >> 8, 0, 255);
  rgb[1] = clamp((c - 100 * u - 208 * v) >> 8, 0, 255);
  rgb[2] = clamp((c + 516 * u) >> 8, 0, 255);
}

__kernel void run(__global const uchar* frame, __global uchar* rgb, int width, int height) {
  int x = get_global_id(0) * 2;
  int y = get_global_id(1) * 2;
  __global const uchar* chroma = frame + width * height + (y / 2) * width + x;
  int u = chroma[0] - 128, v = chroma[1] - 128;
  for (int dy = 0; dy < 2; ++dy) {
    for (int dx = 0; dx < 2; ++dx) {
      int at = (y + dy) * width + x + dx;
      put_pixel(rgb + 3 * at, frame[at], u, v);
    }
  }
}
