// What an array library emits for z = a*x + b*tanh(y): byte offsets, long indices and a fixed number of work-items.
//! let N 1500007 100000007
//! let GROUPS 64 4224
//! global GROUPS*128
//! local 128
//! out f32 N
//! u64 0
//! f32 1.25
//! in f32 N+3 -2 2
//! u64 12
//! f32 -0.5
//! in f32 N -2 2
//! u64 0
//! u64 N
//! tolerance 1e-5
__kernel void run(__global float *z__base, long z__offset, float a, __global float *x__base, long x__offset, float b,
                  __global float *y__base, long y__offset, long n)
{
  int lid = get_local_id(0);
  int gsize = get_global_size(0);
  int work_group_start = get_local_size(0)*get_group_id(0);
  long i;

  __global float *z = (__global float *) ((__global char *) z__base + z__offset);
  __global float *x = (__global float *) ((__global char *) x__base + x__offset);
  __global float *y = (__global float *) ((__global char *) y__base + y__offset);

  for (i = work_group_start + lid; i < n; i += gsize)
  {
    z[i] = a*x[i] + b*tanh(y[i]);
  }
}
