// Three stages of a matrix product for an FPGA. Each is one work-item, and multiplies matrices of N x N floats.
#define N 16

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void naive(global const float* a, global const float* b, global float* c) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) {
      float sum = 0;
      __attribute__((xcl_pipeline_loop(1)))
      for (int k = 0; k < N; k++) sum += a[i * N + k] * b[k * N + j];
      c[i * N + j] = sum;
    }
  }
}

kernel __attribute__((max_global_work_dim(0))) void buffered(global const float* a, global const float* b, global float* c) {
  local float A[N][N], B[N][N];
  #pragma ii 1
  for (int i = 0; i < N * N; i++) A[i / N][i % N] = a[i];
  for (int i = 0; i < N * N; i++) B[i / N][i % N] = b[i];
  for (int i = 0; i < N; i++) {
    columns: for (int j = 0; j < N; j++) {
      #pragma HLS pipeline II=1
      float sum = 0;
      for (int k = 0; k < N; k++) sum += A[i][k] * B[k][j];
      c[i * N + j] = sum;
    }
  }
}

kernel void partitioned(global const float* a, global const float* b, global float* c) {
  local float A[N][N] __attribute__((xcl_array_partition(complete, 2)));
  local float B[N][N];
  #pragma HLS array_partition variable=B type=complete dim=1
  for (int i = 0; i < N * N; i++) A[i / N][i % N] = a[i];
  for (int i = 0; i < N * N; i++) B[i / N][i % N] = b[i];
  for (int i = 0; i < N; i++) {
    #pragma ivdep
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      #pragma unroll
      for (int k = 0; k < N; k++) sum += A[i][k] * B[k][j];
      c[i * N + j] = sum;
    }
  }
}
