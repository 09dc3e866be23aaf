kernel void multiply(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[16][16], b_tile[16][16];
  int row = get_global_id(1), column = get_global_id(0);
  int y = get_local_id(1), x = get_local_id(0);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
