// y = A'x with one work-item for each column, summed in global memory.
//! let ROWS 2500 20000
//! let COLS 1900 30000
//! global (COLS+63)//64*64
//! local 64
//! in f32 ROWS*COLS -1 1
//! in f32 ROWS -1 1
//! out f32 COLS
//! i32 ROWS
//! i32 COLS
//! tolerance 1e-5
__kernel void run(__global float *A, __global float *x, __global float *y, int rows, int cols)
{
    int j = get_global_id(0);
    if (j < cols)
    {
        y[j] = 0;
        for (int i = 0; i < rows; i++)
            y[j] += A[i * cols + j] * x[i];
    }
}
