// A 3 x 3 median of an 8-bit picture, by partly sorting a private window.
//! let W 641 7001
//! let H 403 4001
//! global W H
//! in u8 W*H 0 256
//! out u8 W*H
//! i32 W
//! i32 H
__kernel void run(__global const unsigned char *input, __global unsigned char *output, const int width, const int height)
{
    int col = get_global_id(0);
    int row = get_global_id(1);
    unsigned char window[9];
    int n = 0;

    for (int i = -1; i <= 1; i++) {
        for (int j = -1; j <= 1; j++) {
            int r = min(max(row + i, 0), height - 1);
            int c = min(max(col + j, 0), width - 1);
            window[n++] = input[r * width + c];
        }
    }
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                unsigned char t = window[i];
                window[i] = window[j];
                window[j] = t;
            }
        }
    }
    output[row * width + col] = window[4];
}
