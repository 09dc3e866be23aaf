// Written for a CPU: a few work-items, each with a long stretch of data and its own float16 arithmetic.
//! let ITEMS 16 262144
//! let EACH 20011 31
//! global ITEMS
//! local 1
//! in f32 16*ITEMS*EACH -1 1
//! in f32 24 -1 1
//! out f32 16*ITEMS*EACH
//! u32 EACH
//! tolerance 1e-5
__kernel __attribute__((vec_type_hint(float16)))
void run(__global const float16* restrict x, __constant float* coefficients, __global float16* restrict y, uint each)
{
    const size_t begin = get_global_id(0) * each;
    for (size_t i = begin; i < begin + each; ++i)
    {
        float16 value = coefficients[23];
        #pragma unroll
        for (int k = 22; k >= 0; --k)
            value = mad(value, x[i], coefficients[k]);
        y[i] = value;
    }
}
