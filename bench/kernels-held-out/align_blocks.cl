// Global alignment scores of many pairs of sequences. A work-group sweeps the anti-diagonals of one table.
//! let PAIRS 1501 200003
//! global PAIRS*32
//! local 32
//! in u8 PAIRS*32 0 20
//! in u8 PAIRS*32 0 20
//! in i32 400 -4 6
//! out i32 PAIRS*32
//! i32 3
#define LEN 32
#define SCORE(row, col) table[(row) * (LEN + 1) + (col)]

int max3(int a, int b, int c) { return max(a, max(b, c)); }

__kernel void run(__global const uchar* first, __global const uchar* second, __constant int* substitution,
                  __global int* last_row, int penalty) {
  __local int table[(LEN + 1) * (LEN + 1)];
  __local uchar other[LEN];
  int tx = get_local_id(0);
  int base = get_group_id(0) * LEN;
  int mine = first[base + tx];
  other[tx] = second[base + tx];
  if (tx == 0) SCORE(0, 0) = 0;
  SCORE(tx + 1, 0) = SCORE(0, tx + 1) = -(tx + 1) * penalty;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int diagonal = 0; diagonal < 2 * LEN - 1; diagonal++) {
    int col = tx + 1, row = diagonal - tx + 1;
    if (row >= 1 && row <= LEN) {
      SCORE(row, col) = max3(SCORE(row - 1, col - 1) + substitution[mine * 20 + other[row - 1]],
                             SCORE(row, col - 1) - penalty, SCORE(row - 1, col) - penalty);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  last_row[base + tx] = SCORE(LEN, tx + 1);
}
