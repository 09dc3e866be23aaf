// Kernels without a fault that come close to having one. They are launched as those of faults.cl are.

#define PARAMETERS                                                                               \
  global int *in, global int *out, global int *sink, constant int *table, local int *scratch, \
      read_only image2d_t picture, write_only image2d_t canvas
#define ID (int)get_global_id(0)
#define LID (int)get_local_id(0)

constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
global int tickets;

kernel void pointer_outside_until_used(PARAMETERS) {
  global int* from_one = out - 1;
  from_one[ID + 1] = ID > 0 ? in[ID - 1] : 0;
}
kernel void all_write_one_value(PARAMETERS) { out[0] = 1; }
kernel void neighbouring_bytes(PARAMETERS) { ((global char*)out)[ID] = ID; }
kernel void sampler_gives_meaning(PARAMETERS) { out[ID] = read_imagei(picture, clamped, (int2)(ID, -1)).x; }
kernel void unaligned_vload(PARAMETERS) { out[ID] = vload4(0, in + ID % 100).y + vload3(0, in + 125).z; }
kernel void components_one_by_one(PARAMETERS) {
  local int4 some[64];
  some[LID].y = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = some[63 - LID].y;
}
kernel void retried_swap(PARAMETERS) {
  volatile global int* sum = out;
  for (int seen = *sum; atomic_cmpxchg(sum, seen, seen + 2) != seen;) seen = *sum;
}
kernel void last_group_sums(PARAMETERS) {
  out[ID] = ID;
  barrier(CLK_GLOBAL_MEM_FENCE);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (LID == 0) scratch[0] = atomic_inc(&tickets);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (scratch[0] == 1) sink[LID] = out[LID] + out[LID + 64];
}
kernel void copied_asynchronously(PARAMETERS) {
  event_t copied = async_work_group_copy(scratch, in + 64, 64, 0);
  wait_group_events(1, &copied);
  out[ID] = scratch[63 - LID];
}
kernel void whole_group_returns(PARAMETERS) {
  if (get_group_id(0) == 1) return;
  for (int i = 0; i < in[3]; ++i) out[ID] = work_group_reduce_add(i);
}
kernel void ordered_within_sub_group(PARAMETERS) {
  scratch[LID] = ID;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = scratch[LID ^ 1];
}
kernel void pointers_in_memory(PARAMETERS) {
  int own = 0;
  int* choices[3] = {&own, scratch + LID, out + ID};
  *choices[in[1]] = 1;
  *choices[in[2]] = scratch[LID];
}
kernel void results_through_pointers(PARAMETERS) {
  local float whole[64];
  const float part = fract(ID * 0.5f, whole + LID);
  out[ID] = part + whole[LID];
  if (ID == 1000) printf("%d\n", scratch[0]);
}
