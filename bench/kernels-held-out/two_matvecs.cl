// y = alpha*A*x + beta*B*x in double precision, one row to a work-item, with the sums kept in global memory.
//! let N 1303 14009
//! global (N+255)//256*256
//! local 256
//! in f64 N*N -1 1
//! in f64 N*N -1 1
//! in f64 N -1 1
//! out f64 N
//! out f64 N
//! f64 1.5
//! f64 1.2
//! i32 N
//! tolerance 1e-12
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void run(__global double *a, __global double *b, __global double *x, __global double *y, __global double *tmp,
                  double alpha, double beta, int n)
{
	int i = get_global_id(0);
	if (i < n)
	{
		tmp[i] = 0;
		y[i] = 0;
		for (int j = 0; j < n; j++)
		{
			tmp[i] += a[i * n + j] * x[j];
			y[i] += b[i * n + j] * x[j];
		}
		y[i] = alpha * tmp[i] + beta * y[i];
	}
}
