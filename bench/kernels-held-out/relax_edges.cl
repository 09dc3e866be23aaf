// One round of Bellman-Ford over an edge list, with atomic minima.
//! let NODES 200003 8000009
//! let EDGES 2000003 80000023
//! global (EDGES+127)//128*128
//! local 128
//! in u32 EDGES 0 NODES
//! in u32 EDGES 0 NODES
//! in u16 EDGES 1 500
//! in u32 NODES 0 10000
//! out u32 NODES
//! u32 EDGES
kernel void run(global const uint* from, global const uint* to, global const ushort* length,
                global const uint* distance, volatile global uint* improved, uint edge_count) {
  size_t e = get_global_id(0);
  if (e >= edge_count) return;
  uint reached = distance[from[e]];
  if (reached > 8000) return;
  uint candidate = reached + length[e];
  if (candidate < distance[to[e]]) atomic_min(&improved[to[e]], candidate);
}
