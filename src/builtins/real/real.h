// Each file in this folder is compiled twice: `real` is float where REAL_BITS is 32, and double where it is 64.
#pragma once

#include "builtins/base.h"

#define IS_FLOAT (REAL_BITS == 32)

#if IS_FLOAT
#define REAL float
typedef int sbits;
typedef uint ubits;
#define BY_TYPE(for_float, for_double) for_float
#else
#define REAL double
typedef long sbits;
typedef ulong ubits;
#define BY_TYPE(for_float, for_double) for_double
#endif

typedef REAL real;
typedef PASTE(REAL, 2) real2;
typedef PASTE(REAL, 3) real3;
typedef PASTE(REAL, 4) real4;

/// A constant of the type, so that float code never computes in double by accident.
#define R(x) ((real)(x))

#define FRACTION_BITS BY_TYPE(23, 52)
#define EXPONENT_BIAS BY_TYPE(127, 1023)
#define FRACTION_MASK (((ubits)1 << FRACTION_BITS) - 1)
#define SIGN_BIT ((ubits)1 << (REAL_BITS - 1))
#define LEAST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
#define GREATEST BY_TYPE(FLT_MAX, DBL_MAX)
#define INF R(INFINITY)
#define NOT_A_NUMBER R(NAN)

/// Numbers from here on have no fraction. It also makes any subnormal number normal.
#define LEAST_WHOLE R((ubits)1 << FRACTION_BITS)

/// Adding this to a number of magnitude below LEAST_WHOLE / 2 rounds it, and leaves the integer in the low bits.
#define ROUNDER (R(1.5) * LEAST_WHOLE)

HELPER ubits bits_of(real x) { return AS(ubits, x); }
HELPER real from_bits(ubits bits) { return AS(real, bits); }

HELPER real magnitude(real x) { return __builtin_elementwise_abs(x); }
HELPER real with_sign_of(real x, real sign) { return __builtin_elementwise_copysign(x, sign); }
HELPER real flipped_by(real x, ubits sign) { return from_bits(bits_of(x) ^ (sign & SIGN_BIT)); }
HELPER bool is_negative(real x) { return (sbits)bits_of(x) < 0; }
HELPER real root(real x) { return __builtin_elementwise_sqrt(x); }
HELPER real nearest_whole(real x) { return __builtin_elementwise_rint(x); }

// One instruction each on x86. A NaN in `x` comes through.
HELPER real at_least(real x, real bound) { return pick(x < bound, bound, x); }
HELPER real at_most(real x, real bound) { return pick(x > bound, bound, x); }

/// a * b + c, fused where the device can. Code that uses it must be accurate enough either way.
#define DEFINE_MUL_ADD(T)             \
  HELPER T mul_add(T a, T b, T c) {   \
    _Pragma("clang fp contract(on)"); \
    return a * b + c;                 \
  }
DEFINE_MUL_ADD(float)
DEFINE_MUL_ADD(double)

/// 2^n, for the exponent of a normal number.
HELPER real power_of_two(sbits n) { return from_bits((ubits)(n + EXPONENT_BIAS) << FRACTION_BITS); }
