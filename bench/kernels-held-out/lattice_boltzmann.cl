// One step of a nine-speed fluid on a periodic grid with obstacles.
//! let NX 750 6000
//! let NY 502 4002
//! global NX NY
//! in f32 9*NX*NY 0.05 0.15
//! in u8 NX*NY 0 20
//! out f32 9*NX*NY
//! i32 NX
//! i32 NY
//! f32 1.85
//! tolerance 1e-5
#define SPEEDS 9
constant int cx[SPEEDS] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int cy[SPEEDS] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant int opposite[SPEEDS] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constant float weight[SPEEDS] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

kernel void run(global const float* cells, global const uchar* ground, global float* next, int nx, int ny, float omega)
{
  int ii = get_global_id(0);
  int jj = get_global_id(1);
  float f[SPEEDS];
  float density = 0.f, ux = 0.f, uy = 0.f;

  for (int k = 0; k < SPEEDS; k++)
  {
    int x = (ii - cx[k] + nx) % nx;
    int y = (jj - cy[k] + ny) % ny;
    f[k] = cells[k * nx * ny + y * nx + x];
    density += f[k];
    ux += cx[k] * f[k];
    uy += cy[k] * f[k];
  }

  if (ground[jj * nx + ii] == 0)
  {
    for (int k = 0; k < SPEEDS; k++) next[k * nx * ny + jj * nx + ii] = f[opposite[k]];
  }
  else
  {
    ux /= density;
    uy /= density;
    for (int k = 0; k < SPEEDS; k++)
    {
      float u = cx[k] * ux + cy[k] * uy;
      float equilibrium = weight[k] * density * (1.f + 3.f * u + 4.5f * u * u - 1.5f * (ux * ux + uy * uy));
      next[k * nx * ny + jj * nx + ii] = f[k] + omega * (equilibrium - f[k]);
    }
  }
}
