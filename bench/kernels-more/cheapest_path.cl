// Dynamic programming down a grid, several rows a launch, with a shrinking halo in local memory.
//! let COLS 100003 6000011
//! let STEPS 20
//! global (COLS+215)//216*256
//! local 256
//! in i32 COLS*STEPS 0 10
//! in i32 COLS 0 100
//! out i32 COLS
//! scratch 1024
//! scratch 1024
//! i32 COLS
//! i32 STEPS
#define BETWEEN(x, lo, hi) ((x) >= (lo) && (x) <= (hi))
#define MIN(a, b) ((a) <= (b) ? (a) : (b))

__kernel void run(__global const int* wall, __global const int* above, __global int* below,
                  __local int* previous, __local int* current, int cols, int steps)
{
    int size = get_local_size(0);
    int t = get_local_id(0);
    int origin = (size - 2 * steps) * get_group_id(0) - steps;
    int column = origin + t;

    int first = origin < 0 ? -origin : 0;
    int last = origin + size > cols ? cols - origin - 1 : size - 1;
    int west = t - 1 < first ? first : t - 1;
    int east = t + 1 > last ? last : t + 1;
    bool inside = BETWEEN(t, first, last);

    if (inside) previous[t] = above[column];
    barrier(CLK_LOCAL_MEM_FENCE);

    bool done = false;
    for (int i = 0; i < steps; i++) {
        done = false;
        if (inside && BETWEEN(t, i + 1, size - i - 2)) {
            done = true;
            int best = MIN(previous[west], previous[t]);
            best = MIN(best, previous[east]);
            current[t] = best + wall[cols * i + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == steps - 1) break;
        if (done) previous[t] = current[t];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (done) below[column] = current[t];
}
