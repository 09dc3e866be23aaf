// Integer functions, extended bit operations and integer dot products.
#include "builtins/base.h"

#define EVERY_INTEGER(T, S, U)                                                                                 \
  BUILTIN T min(T x, T y) { return __builtin_elementwise_min(x, y); }                                          \
  BUILTIN T max(T x, T y) { return __builtin_elementwise_max(x, y); }                                          \
  BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                                       \
  BUILTIN U abs(T x) { return pick(x < 0, (U)(0 - (U)x), (U)x); }                                              \
  BUILTIN U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }                                         \
  BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }                                  \
  BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }                                  \
  BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                                \
  BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                                               \
  BUILTIN T clz(T x) { return __builtin_clzg((U)x, BITS_OF(T)); }                                              \
  BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, BITS_OF(T)); }                                              \
  BUILTIN T popcount(T x) { return __builtin_elementwise_popcount((U)x); }                                     \
  BUILTIN T rotate(T x, T by) { return __builtin_elementwise_fshl((U)x, (U)x, (U)by); }                        \
  BUILTIN T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }                                           \
  BUILTIN T bit_reverse(T x) { return __builtin_elementwise_bitreverse((U)x); }                                \
  BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {                                       \
    const U field = pick(count == 0, (U)0, (U)((U)(MAX_OF(U) >> (BITS_OF(T) - count)) << offset));             \
    return (base & ~field) | (((U)insert << offset) & field);                                                  \
  }                                                                                                            \
  BUILTIN S bitfield_extract_signed(T base, uint offset, uint count) {                                         \
    return pick(count == 0, (S)0, (S)((S)((U)base << (BITS_OF(T) - offset - count)) >> (BITS_OF(T) - count))); \
  }                                                                                                            \
  BUILTIN U bitfield_extract_unsigned(T base, uint offset, uint count) {                                       \
    return pick(count == 0, (U)0, (U)((U)((U)base << (BITS_OF(T) - offset - count)) >> (BITS_OF(T) - count))); \
  }
FOR_EACH_INTEGER(EVERY_INTEGER)

// W has twice the bits of T.
#define WITH_WIDER(T, U, W)                                                                         \
  BUILTIN T mul_hi(T x, T y) { return ((W)x * (W)y) >> BITS_OF(T); }                                \
  BUILTIN T mad_sat(T x, T y, T z) { return clamp((W)((W)x * y + z), (W)MIN_OF(T), (W)MAX_OF(T)); } \
  BUILTIN W upsample(T high, U low) { return (ulong)high << BITS_OF(T) | low; }
WITH_WIDER(char, uchar, short)
WITH_WIDER(uchar, uchar, ushort)
WITH_WIDER(short, ushort, int)
WITH_WIDER(ushort, ushort, uint)
WITH_WIDER(int, uint, long)
WITH_WIDER(uint, uint, ulong)

// From products of 32 bits by 32, which every SIMD instruction set has.
BUILTIN ulong mul_hi(ulong x, ulong y) {
  const ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
  const ulong first = x_high * y_low + (x_low * y_low >> 32);
  const ulong second = x_low * y_high + (uint)first;
  return x_high * y_high + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (ulong)(x >> 63 & y) - (ulong)(y >> 63 & x); }

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) { return pick(mul_hi(x, y) != 0, ULONG_MAX, add_sat(x * y, z)); }

BUILTIN long mad_sat(long x, long y, long z) {
  const ulong low = (ulong)x * (ulong)y + (ulong)z;
  const long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
  return pick(high == (long)low >> 63, (long)low, high >> 63 ^ LONG_MAX);
}

// The result is defined only for factors of 24 bits, where it is the plain product.
#define PRODUCTS_OF_24_BITS(T)                            \
  BUILTIN T mul24(T x, T y) { return (uint)x * (uint)y; } \
  BUILTIN T mad24(T x, T y, T z) { return (uint)x * (uint)y + (uint)z; }
PRODUCTS_OF_24_BITS(int)
PRODUCTS_OF_24_BITS(uint)

#define DOT_PRODUCTS(R, A, B, signs)                                                        \
  BUILTIN R dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }         \
  BUILTIN R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); }                \
  BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(AS(A, a), AS(B, b)); } \
  BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { return dot_acc_sat(AS(A, a), AS(B, b), sum); }
DOT_PRODUCTS(uint, uchar4, uchar4, uu)
DOT_PRODUCTS(int, char4, char4, ss)
DOT_PRODUCTS(int, uchar4, char4, us)
DOT_PRODUCTS(int, char4, uchar4, su)
