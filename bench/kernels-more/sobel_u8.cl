// Edge strength of an 8-bit picture whose rows are padded.
//! let W 1917 7677
//! let H 1079 4319
//! let STEP W+35
//! global (W+15)//16*16 (H+15)//16*16
//! local 16 16
//! in u8 STEP*H 0 256
//! out u8 STEP*H
//! i32 STEP
//! i32 H
//! i32 W
#define PIXEL(dx, dy) ((int)src[mad24(y + (dy), step, x + (dx))])

__kernel void run(__global const uchar* src, __global uchar* dst, int step, int rows, int cols)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= cols || y >= rows)
        return;

    uchar strength = 0;
    if (x > 0 && y > 0 && x < cols - 1 && y < rows - 1)
    {
        int gx = PIXEL(1, -1) + 2 * PIXEL(1, 0) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(-1, 0) - PIXEL(-1, 1);
        int gy = PIXEL(-1, 1) + 2 * PIXEL(0, 1) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(0, -1) - PIXEL(1, -1);
        strength = convert_uchar_sat((abs(gx) + abs(gy)) >> 1);
    }
    dst[mad24(y, step, x)] = strength;
}
