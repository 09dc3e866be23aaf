// A dense layer whose weights are four-bit blocks with a scale each. A work-group sums one row.
//! let ROWS 2750 55000
//! let COLS 2880 11520
//! global ROWS*32
//! local 32
//! in u8 ROWS*COLS//2 0 256
//! in f32 ROWS*COLS//32 0 0.1
//! in f32 COLS -1 1
//! out f32 ROWS
//! i32 COLS
//! tolerance 1e-5
#define BLOCK 32

__kernel void run(__global const uchar* quants, __global const float* scales, __global const float* x,
                  __global float* y, const int ncols) {
    __local float partial[32];
    const int row = get_group_id(0);
    const int tid = get_local_id(0);

    float sum = 0.0f;
    for (int col = 2 * tid; col < ncols; col += 2 * get_local_size(0)) {
        const int index = row * ncols + col;
        const float scale = scales[index / BLOCK];
        const uchar packed = quants[index / 2];
        sum += ((packed & 0xF) - 8) * scale * x[col];
        sum += ((packed >> 4) - 8) * scale * x[col + 1];
    }

    partial[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 16; s > 0; s >>= 1) {
        if (tid < s) {
            partial[tid] += partial[tid + s];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tid == 0) {
        y[row] = partial[0];
    }
}
