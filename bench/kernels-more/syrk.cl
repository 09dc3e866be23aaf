// A symmetric rank-k update that accumulates in global memory, as translated Fortran does.
//! let N 333 3001
//! let M 275 2503
//! global (N+31)//32*32 (N+7)//8*8
//! local 32 8
//! in f32 N*M -1 1
//! inout f32 N*N -1 1
//! f32 1.5
//! f32 0.5
//! i32 N
//! i32 M
//! tolerance 1e-5
typedef float DATA_TYPE;

__kernel void run(__global DATA_TYPE *a, __global DATA_TYPE *c, DATA_TYPE alpha, DATA_TYPE beta, int n, int m)
{
    int j = get_global_id(0);
    int i = get_global_id(1);

    if ((i < n) && (j < n))
    {
        c[i * n + j] *= beta;
        int k;
        for (k = 0; k < m; k++)
        {
            c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
        }
    }
}
