// One level of a breadth-first search: nodes of the frontier mark their unvisited neighbours.
//! let N 700001 20000003
//! global (N+255)//256*256
//! local 256
//! ramp i32 N+1 1 12
//! in i32 12*N+12 0 N
//! in u8 N 0 3
//! in u8 N 0 2
//! out i32 N
//! i32 7
//! i32 N
__kernel void run(const __global int* first_edge, const __global int* edges, const __global char* state,
                  const __global char* visited, __global int* cost, const int level, const int node_count) {
    int tid = get_global_id(0);
    if (tid < node_count && state[tid] == 1) {
        for (int e = first_edge[tid]; e < first_edge[tid + 1]; e++) {
            int neighbour = edges[e];
            if (!visited[neighbour]) {
                cost[neighbour] = level + 1;
            }
        }
    }
}
