// The source of version_1_builtins.bin, whose code holds an LLVM intrinsic and a conversion of a 128-bit integer.

kernel void k(global int* out) { *out = __builtin_expf(*out + 1) * (float)(*out + 1000ULL); }
