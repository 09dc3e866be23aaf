// Bilinear scaling of a four-byte-a-pixel picture held in a buffer.
//! let SW 1280 3840
//! let SH 720 2160
//! let DW 1707 7001
//! let DH 961 3939
//! global (DW+15)//16*16 (DH+7)//8*8
//! local 16 8
//! in u8 4*SW*SH 0 256
//! out u32 DW*DH
//! i32 SW
//! i32 SH
//! i32 DW
//! i32 DH
//! tolerance 5e-2
__kernel void run(__global const uchar4* src, __global uchar4* dst, int src_w, int src_h, int dst_w, int dst_h)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < dst_w && at.y < dst_h)
    {
        float2 scale = (float2)((float)src_w / dst_w, (float)src_h / dst_h);
        float2 pos = (convert_float2(at) + 0.5f) * scale - 0.5f;
        float2 corner = floor(pos);
        float2 f = pos - corner;
        int2 limit = (int2)(src_w - 1, src_h - 1);
        int2 p0 = clamp(convert_int2(corner), (int2)(0), limit);
        int2 p1 = min(p0 + 1, limit);

        float4 top = mix(convert_float4(src[p0.y * src_w + p0.x]), convert_float4(src[p0.y * src_w + p1.x]), f.x);
        float4 bottom = mix(convert_float4(src[p1.y * src_w + p0.x]), convert_float4(src[p1.y * src_w + p1.x]), f.x);
        dst[at.y * dst_w + at.x] = convert_uchar4_sat_rte(mix(top, bottom, f.y));
    }
}
