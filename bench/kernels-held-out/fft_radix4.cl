// One radix-4 pass of a long transform, from global memory to global memory.
//! let N 3*2**19 3*2**24
//! global N//4
//! in f32 2*N -1 1
//! out f32 2*N
//! i32 64
//! tolerance 1e-5
#define MUL(a, b) ((float2)((a).x * (b).x - (a).y * (b).y, (a).x * (b).y + (a).y * (b).x))
#define TIMES_MINUS_I(a) ((float2)((a).y, -(a).x))

float2 twiddle(float2 a, int k, float alpha)
{
  float c, s = sincos((float)k * alpha, &c);
  return MUL(a, (float2)(c, s));
}

__kernel void run(__global const float2 *x, __global float2 *y, int p)
{
  int threads = get_global_size(0);
  int i = get_global_id(0);
  int k = i & (p - 1);
  x += i;
  y += ((i - k) << 2) + k;

  float alpha = -M_PI_F * (float)k / (float)(2 * p);
  float2 u0 = x[0];
  float2 u1 = twiddle(x[threads], 1, alpha);
  float2 u2 = twiddle(x[2 * threads], 2, alpha);
  float2 u3 = twiddle(x[3 * threads], 3, alpha);

  float2 v0 = u0 + u2, v1 = u0 - u2, v2 = u1 + u3, v3 = TIMES_MINUS_I(u1 - u3);
  y[0] = v0 + v2;
  y[p] = v1 + v3;
  y[2 * p] = v0 - v2;
  y[3 * p] = v1 - v3;
}
