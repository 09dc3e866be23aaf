// Each kernel has one planted fault, on the line whose comment names its kind and the object.
// All run as 128 work-items in groups of 64. `in` and `out` have 128 ints, and `in` holds 0 to 127.
// `in` is CL_MEM_READ_ONLY, `sink` CL_MEM_WRITE_ONLY, `table` has 16 ints and `scratch` 64. The images are 8 x 8.

#define PARAMETERS                                                                               \
  global int *in, global int *out, global int *sink, constant int *table, local int *scratch, \
      read_only image2d_t picture, write_only image2d_t canvas
#define ID (int)get_global_id(0)
#define LID (int)get_local_id(0)

constant int primes[4] = {2, 3, 5, 7};
constant sampler_t unclamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
typedef struct {
  int a, b, c;
} Triple;

kernel void global_write_past_end(PARAMETERS) {
  out[ID + 1] = 1;  // out-of-bounds out
}
kernel void global_read_past_end(PARAMETERS) {
  out[ID] = in[ID + 1];  // out-of-bounds in
}
kernel void global_read_before_start(PARAMETERS) {
  out[ID] = in[ID - 1];  // out-of-bounds in
}
kernel void global_write_far_away(PARAMETERS) {
  out[ID == 77 ? 1 << 30 : ID] = 1;  // out-of-bounds out
}
kernel void index_from_data(PARAMETERS) {
  out[ID] = in[2 * in[ID]];  // out-of-bounds in
}
kernel void vector_load_over_end(PARAMETERS) {
  out[ID] = vload4(0, in + ID).w;  // out-of-bounds in
}
kernel void vector_store_over_end(PARAMETERS) {
  if (ID == 0) vstore4((int4)1, 0, out + 126);  // out-of-bounds out
}
kernel void structure_over_end(PARAMETERS) {
  const Triple t = {1, 2, ID};
  if (ID < 43) ((global Triple*)out)[ID] = t;  // out-of-bounds out
}
kernel void pointer_walks_off(PARAMETERS) {
  int sum = 0;
  for (global int* p = in; p <= in + 128; ++p)
    sum += *p;  // out-of-bounds in
  out[ID] = sum;
}
kernel void chosen_pointer(PARAMETERS) {
  global int* p = ID < 64 ? sink : out;
  p[ID + 1] = 1;  // out-of-bounds out
}
int element(global int* from, int i) {
  return from[i];  // out-of-bounds in
}
kernel void in_called_function(PARAMETERS) { out[ID] = element(in, ID + 64); }
kernel void atomic_past_end(PARAMETERS) {
  atomic_inc(out + 128);  // out-of-bounds out
}
kernel void null_pointer(PARAMETERS) {
  global int* p = in[ID] == 5 ? 0 : out + ID;
  *p = 1;  // out-of-bounds
}
kernel void async_copy_too_long(PARAMETERS) {
  event_t copied = async_work_group_copy(scratch, in, 65, 0);  // out-of-bounds scratch
  wait_group_events(1, &copied);
}
kernel void local_argument_write(PARAMETERS) {
  scratch[LID + 1] = 1;  // out-of-bounds scratch
}
kernel void local_array_read(PARAMETERS) {
  local int tile[64], after[64];
  tile[LID] = after[LID] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = tile[LID + 1] + after[LID];  // out-of-bounds tile
}
kernel void constant_argument_read(PARAMETERS) {
  out[ID] = table[ID % 17];  // out-of-bounds table
}
kernel void constant_array_read(PARAMETERS) {
  out[ID] = primes[ID % 5];  // out-of-bounds primes
}
kernel void private_array_write(PARAMETERS) {
  int digits[4] = {0};
  for (int i = 0; i <= in[4]; ++i)
    digits[i] = i;  // out-of-bounds digits
  out[ID] = digits[ID % 4];
}
kernel void private_array_constant_index(PARAMETERS) {
  int pair[2] = {ID, 1};
  out[ID] = pair[2];  // out-of-bounds pair
}
kernel void image_read(PARAMETERS) {
  out[ID] = read_imagei(picture, (int2)(ID % 9, 0)).x;  // out-of-bounds picture
}
kernel void image_read_with_sampler(PARAMETERS) {
  out[ID] = read_imagei(picture, unclamped, (float2)(0.5f, ID % 9)).x;  // out-of-bounds picture
}
kernel void image_write(PARAMETERS) {
  write_imagei(canvas, (int2)(ID % 8, ID / 8), 1);  // out-of-bounds canvas
}

kernel void misaligned_global_read(PARAMETERS) {
  out[ID] = *(global int*)((global char*)in + 1);  // misaligned in
}
kernel void misaligned_vector_write(PARAMETERS) {
  if (ID == 0) *(global int4*)(out + 1) = 1;  // misaligned out
}
kernel void misaligned_local_write(PARAMETERS) {
  if (LID == 0) *(local long*)(scratch + 1) = 1;  // misaligned scratch
}
kernel void misaligned_private_read(PARAMETERS) {
  int words[4] = {1, 2, 3, ID};
  char* bytes = (char*)words;
  out[ID] = *(int*)(bytes + ID % 3);  // misaligned words
}

kernel void read_only_buffer(PARAMETERS) {
  in[ID] = 0;  // read-only-write in
}
kernel void write_only_buffer(PARAMETERS) {
  out[ID] = sink[ID];  // write-only-read sink
}

kernel void all_write_one_element(PARAMETERS) {
  out[0] = ID;  // data-race out
}
kernel void sum_without_atomics(PARAMETERS) {
  out[get_group_id(0)] += in[ID];  // data-race out
}
kernel void groups_write_the_same_elements(PARAMETERS) {
  out[LID] = ID;  // data-race out
}
kernel void barrier_does_not_order_groups(PARAMETERS) {
  out[ID] = ID; barrier(CLK_GLOBAL_MEM_FENCE); sink[ID] = out[127 - ID];  // data-race out
}
kernel void missing_barrier(PARAMETERS) {
  scratch[LID] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[LID] = ID; out[ID] = scratch[63 - LID];  // data-race scratch
}
kernel void missing_second_barrier(PARAMETERS) {
  scratch[LID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[LID] = scratch[(LID + 1) % 64];  // data-race scratch
}
kernel void wrong_fence(PARAMETERS) {
  out[ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  sink[ID] = out[ID ^ 1];  // data-race out
}
kernel void counter_cleared_without_barrier(PARAMETERS) {
  local int count;
  if (LID == 0) count = 0;
  atomic_inc(&count);  // data-race count
}
kernel void byte_within_word(PARAMETERS) {
  if (ID == 0) out[0] = 1; else if (ID == 1) ((global char*)out)[3] = 2;  // data-race out
}

kernel void barrier_in_branch(PARAMETERS) {
  if (LID < 32)
    barrier(CLK_LOCAL_MEM_FENCE);  // divergent-barrier
}
kernel void barrier_after_return(PARAMETERS) {
  if (ID >= 100) return;
  barrier(CLK_LOCAL_MEM_FENCE);  // divergent-barrier
}
kernel void barrier_in_uneven_loop(PARAMETERS) {
  for (int i = 0; i <= LID % 2; ++i)
    barrier(CLK_LOCAL_MEM_FENCE);  // divergent-barrier
}

kernel void local_never_written(PARAMETERS) {
  out[ID] = scratch[LID];  // uninitialised scratch
}
kernel void local_half_written(PARAMETERS) {
  local int tile[128];
  tile[LID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = tile[2 * LID];  // uninitialised tile
}
kernel void local_written_by_one_group(PARAMETERS) {
  if (get_group_id(0) == 0) scratch[LID] = 1;
  out[ID] = scratch[LID];  // uninitialised scratch
}
kernel void counter_never_cleared(PARAMETERS) {
  local int count;
  out[ID] = atomic_inc(&count);  // uninitialised count
}
