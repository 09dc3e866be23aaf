// Sphere tracing of a distance field, in the manner of a shader.
//! let W 211 3841
//! let H 131 2161
//! global W H
//! out f32 W*H
//! f32 0.7
//! tolerance 3e-2
float box(float3 p, float3 half_size) {
    float3 q = fabs(p) - half_size;
    return length(fmax(q, 0.0f)) + fmin(fmax(q.x, fmax(q.y, q.z)), 0.0f);
}

float scene(float3 p) {
    float ground = p.y + 1.0f;
    p.xz = p.xz - 3.0f * floor(p.xz / 3.0f) - 1.5f;
    float solid = fmax(box(p, (float3)(0.6f)), 0.75f - length(p));
    return fmin(ground, solid);
}

kernel void run(global float* shade, float turn) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 size = (float2)(get_global_size(0), get_global_size(1));
    float2 uv = ((float2)(x, y) - 0.5f * size) / size.y;
    float3 dir = normalize((float3)(uv.x * cos(turn) + sin(turn), -uv.y - 0.4f, cos(turn) - uv.x * sin(turn)));
    float3 eye = (float3)(0.0f, 2.0f, 0.0f);

    float t = 0.0f, light = 0.6f;
    for (int step = 0; step < 64 && t < 25.0f; step++) {
        float3 p = eye + t * dir;
        float d = scene(p);
        if (d < 0.002f * t) {
            const float2 e = (float2)(0.01f, 0.0f);
            float3 normal = normalize((float3)(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - d);
            light = mix(0.6f, clamp(dot(normal, (float3)(0.48f, 0.8f, -0.36f)), 0.1f, 1.0f), exp(-0.1f * t));
            break;
        }
        t += d;
    }
    shade[y * (int)size.x + x] = pow(light, 0.4545f);
}
