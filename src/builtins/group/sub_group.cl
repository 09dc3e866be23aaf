// Sub-group queries, votes and ballots.
#include "builtins/group/lanes.h"

static uint sub_groups_in(uint work_items) { return (work_items + lane_count() - 1) / lane_count(); }
static uint enqueued_size(uint dimension) { return __weft_query(WEFT_ENQUEUED_LOCAL_SIZE, dimension); }

BUILTIN uint get_sub_group_size(void) { return lanes_present(); }
BUILTIN uint get_max_sub_group_size(void) { return lane_count(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_in(group_size()); }
BUILTIN uint get_enqueued_num_sub_groups(void) {
  return sub_groups_in(enqueued_size(0) * enqueued_size(1) * enqueued_size(2));
}
BUILTIN uint get_sub_group_id(void) { return place_in_group() / lane_count(); }
BUILTIN uint get_sub_group_local_id(void) { return this_lane(); }

BUILTIN int sub_group_all(int predicate) { return __weft_ballot(!predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return __weft_ballot(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_elect(void) { return (__weft_ballot(1) & lanes_below(this_lane())) == 0; }

static uint4 as_ballot(ulong lanes) { return (uint4)(as_uint2(lanes), 0, 0); }
static ulong lanes_in(uint4 ballot) { return as_ulong(ballot.lo) & first_lanes(lane_count()); }
static ulong lanes_up_to_this(void) { return first_lanes(this_lane() + 1); }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(__weft_ballot(predicate)); }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) {
  return as_ulong(index < 64 ? ballot.lo : ballot.hi) >> index & 1;
}
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return as_ulong(ballot.lo) >> this_lane() & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcountl(lanes_in(ballot)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return __builtin_popcountl(as_ulong(ballot.lo) & lanes_up_to_this());
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return __builtin_popcountl(as_ulong(ballot.lo) & lanes_below(this_lane()));
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return lowest_lane(lanes_in(ballot)); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return highest_lane(lanes_in(ballot)); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot((ulong)1 << this_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below(this_lane())); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_up_to_this()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(lanes_in(~get_sub_group_lt_mask())); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(lanes_in(~get_sub_group_le_mask())); }
