// The upper triangle of a covariance matrix, mirrored, and summed in global memory.
//! let M 301 2001
//! let N 407 1501
//! global (M+63)//64*64
//! local 64
//! in f32 N*M -1 1
//! out f32 M*M
//! i32 M
//! i32 N
//! tolerance 1e-5
__kernel void run(__global float *data, __global float *cov, int m, int n)
{
	int j1 = get_global_id(0);
	int i, j2;

	if (j1 < m)
	{
		for (j2 = j1; j2 < m; j2++)
		{
			cov[j1*m + j2] = 0.0f;
			for (i = 0; i < n; i++)
			{
				cov[j1*m + j2] += data[i*m + j1] * data[i*m + j2];
			}
			cov[j2*m + j1] = cov[j1*m + j2];
		}
	}
}
