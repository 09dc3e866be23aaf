// Molecular forces from neighbour lists, with a cut-off.
//! let ATOMS 24571 1000003
//! let NEIGHBOURS 75
//! global (ATOMS+127)//128*128
//! local 128
//! in f32 4*ATOMS 0 6
//! in i32 ATOMS*NEIGHBOURS 0 ATOMS
//! out f32 4*ATOMS
//! i32 NEIGHBOURS
//! f32 16
//! i32 ATOMS
//! tolerance 1e-4
__kernel void run(__global const float4 *position, __global const int *neighbours, __global float4 *force,
                  const int count, const float cutoff_squared, const int atoms)
{
    uint atom = get_global_id(0);
    if (atom >= atoms) return;

    float4 own = position[atom];
    float4 f = {0.0f, 0.0f, 0.0f, 0.0f};
    int j = 0;
    while (j < count)
    {
        float4 other = position[neighbours[j * atoms + atom]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff_squared)
        {
            float inverse2 = 1.0f / (r2 + 0.5f);
            float inverse6 = inverse2 * inverse2 * inverse2;
            float strength = inverse2 * inverse6 * (1.5f * inverse6 - 2.0f);
            f.x += dx * strength;
            f.y += dy * strength;
            f.z += dz * strength;
        }
        j++;
    }
    force[atom] = f;
}
