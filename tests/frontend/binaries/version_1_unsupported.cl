// The source of version_1_unsupported.bin, whose code holds 128-bit floating-point arithmetic.

kernel void k(global int* out) { *out = *out * 1.5L; }
