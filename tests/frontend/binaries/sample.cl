// The source of the stored binaries, which were built with -cl-std=CL3.0.

typedef struct {
  char scale;
  float offset;
} Line;

constant int squares[] = {0, 1, 4, 9};
global int launches = 100;

kernel void k(global int* out) { *out = ++launches; }

kernel void mirror(global int* data, local int* tile, Line line) {
  const size_t id = get_local_id(0);
  tile[id] = data[get_global_id(0)] + squares[id % 4];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = convert_int(fmax(line.offset, 0.0f)) + line.scale * tile[get_local_size(0) - 1 - id];
}
