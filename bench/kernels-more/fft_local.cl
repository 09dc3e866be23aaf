// Many 512-point transforms, one for each work-group, by radix-2 passes in local memory.
//! let BATCH 701 100003
//! global BATCH*256
//! local 256
//! in f32 BATCH*1024 -1 1
//! out f32 BATCH*1024
//! tolerance 1e-5
#define N 512

float2 cmul(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

__kernel __attribute__((reqd_work_group_size(N / 2, 1, 1)))
void run(__global const float2* in, __global float2* out) {
    __local float2 data[N];
    const uint t = get_local_id(0);
    in += get_group_id(0) * N;
    out += get_group_id(0) * N;

    data[t] = in[t];
    data[t + N / 2] = in[t + N / 2];
    for (uint span = 1; span < N; span <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint k = t & (span - 1);
        float angle = -M_PI_F * k / span;
        float2 a = data[t];
        float2 b = cmul(data[t + N / 2], (float2)(cos(angle), sin(angle)));
        barrier(CLK_LOCAL_MEM_FENCE);
        uint j = (t << 1) - k;
        data[j] = a + b;
        data[j + span] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[t] = data[t];
    out[t + N / 2] = data[t + N / 2];
}
