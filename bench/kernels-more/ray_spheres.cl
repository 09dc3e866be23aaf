// A small ray tracer: structs, float3, shadows and up to three bounces.
//! let W 401 3841
//! let H 299 2161
//! global W H
//! in f32 8*23 0 1
//! out f32 4*W*H
//! i32 23
//! tolerance 2e-2
typedef struct { float4 shape; float4 colour; } Sphere;
typedef struct { float3 origin, dir; } Ray;

static float3 centre(__constant Sphere* s) { return s->shape.xyz * (float3)(8, 6, 4) + (float3)(-4, -3, 5); }

static float intersect(__constant Sphere* s, const Ray* ray) {
	float radius = 0.3f + 0.6f * s->shape.w;
	float3 to_centre = centre(s) - ray->origin;
	float b = dot(to_centre, ray->dir);
	float disc = b * b - dot(to_centre, to_centre) + radius * radius;
	if (disc < 0.0f) return 0.0f;
	disc = sqrt(disc);
	if (b - disc > 1e-2f) return b - disc;
	if (b + disc > 1e-2f) return b + disc;
	return 0.0f;
}

static bool nearest(__constant Sphere* spheres, int count, const Ray* ray, float* t, int* hit) {
	*t = 1e20f;
	for (int i = 0; i < count; i++) {
		float d = intersect(&spheres[i], ray);
		if (d != 0.0f && d < *t) { *t = d; *hit = i; }
	}
	return *t < 1e20f;
}

__kernel void run(__constant Sphere* spheres, __global float4* picture, int count) {
	int x = get_global_id(0), y = get_global_id(1);
	int width = get_global_size(0), height = get_global_size(1);
	Ray ray = {(float3)(0.0f), normalize((float3)((x - width * 0.5f) / height, (y - height * 0.5f) / height, 1.0f))};
	const float3 light = normalize((float3)(1, -2, -1));
	float3 colour = 0.0f, weight = 1.0f;

	for (int bounce = 0; bounce < 3; bounce++) {
		float t;
		int hit = 0, blocker;
		if (!nearest(spheres, count, &ray, &t, &hit)) {
			colour += weight * (float3)(0.5f, 0.6f, 0.8f);
			break;
		}
		float3 point = ray.origin + t * ray.dir;
		float3 normal = normalize(point - centre(&spheres[hit]));
		Ray shadow = {point, light};
		if (!nearest(spheres, count, &shadow, &t, &blocker))
			colour += weight * spheres[hit].colour.xyz * fmax(dot(normal, light), 0.0f);
		weight *= 0.5f * spheres[hit].colour.w;
		ray.origin = point;
		ray.dir -= 2.0f * dot(ray.dir, normal) * normal;
	}
	picture[y * width + x] = (float4)(colour, 1.0f);
}
