// Softmax with one work-group for each row, and two reductions in local memory.
//! let ROWS 1201 50021
//! let COLS 1000 3000
//! global ROWS*64
//! local 64
//! in f32 ROWS*COLS -8 8
//! out f32 ROWS*COLS
//! scratch 256
//! i32 COLS
//! tolerance 1e-5
kernel void run(global const float* logits, global float* probs, local float* buf, int cols) {
    const int tid = get_local_id(0);
    const int threads = get_local_size(0);
    global const float* src = logits + (size_t)get_group_id(0) * cols;
    global float* dst = probs + (size_t)get_group_id(0) * cols;

    float top = -INFINITY;
    for (int i = tid; i < cols; i += threads) top = fmax(top, src[i]);
    buf[tid] = top;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = threads / 2; s > 0; s >>= 1) {
        if (tid < s) buf[tid] = fmax(buf[tid], buf[tid + s]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    top = buf[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int i = tid; i < cols; i += threads) {
        const float e = exp(src[i] - top);
        dst[i] = e;
        sum += e;
    }
    buf[tid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = threads / 2; s > 0; s >>= 1) {
        if (tid < s) buf[tid] += buf[tid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = tid; i < cols; i += threads) dst[i] /= buf[0];
}
