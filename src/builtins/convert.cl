// Every convert_ function on scalars.
#include "builtins/base.h"

// A list cannot be used inside itself, so the integer types to convert to are listed here.
#define FOR_EACH_INTEGER_TARGET(F, From) \
  F(char, From) F(uchar, From) F(short, From) F(ushort, From) F(int, From) F(uint, From) F(long, From) F(ulong, From)

/// The least power of two that the integer type T cannot hold.
#define LIMIT_OF(T, Real) ((Real)(MAX_OF(T) / 2 + 1) * 2)

#define IN_EVERY_MODE(To, name, From, value)      \
  BUILTIN To name(From x) { return value; }       \
  BUILTIN To name##_rte(From x) { return value; } \
  BUILTIN To name##_rtz(From x) { return value; } \
  BUILTIN To name##_rtp(From x) { return value; } \
  BUILTIN To name##_rtn(From x) { return value; }

#define INTEGER_FROM_INTEGER(To, From)                                                               \
  HELPER To saturated_##To(From x) {                                                                 \
    if ((long)MIN_OF(To) > (long)MIN_OF(From)) x = __builtin_elementwise_max(x, (From)MIN_OF(To));   \
    if ((ulong)MAX_OF(To) < (ulong)MAX_OF(From)) x = __builtin_elementwise_min(x, (From)MAX_OF(To)); \
    return (To)x;                                                                                    \
  }                                                                                                  \
  IN_EVERY_MODE(To, convert_##To, From, (To)x)                                                       \
  IN_EVERY_MODE(To, convert_##To##_sat, From, saturated_##To(x))
#define INTEGERS_FROM_INTEGER(From, S, U) FOR_EACH_INTEGER_TARGET(INTEGER_FROM_INTEGER, From)
FOR_EACH_INTEGER(INTEGERS_FROM_INTEGER)

/// Rounds a small number to the nearest integer, which the sum holds in its low bits.
HELPER int small_nearest(float x) { return AS(int, x + 0x1.8p23f) - AS(int, 0x1.8p23f); }
HELPER long small_nearest(double x) { return AS(long, x + 0x1.8p52) - AS(long, 0x1.8p52); }

// Each `pick` that clamps is one instruction on x86. Narrow types go through int, as the hardware does.
#define FROM_REAL(To, From)                                                                                            \
  HELPER To truncated_##To(From x) { return sizeof(To) < 4 ? (To)(int)x : (To)x; }                                     \
  HELPER To truncated_nearest_##To(From x) { return truncated_##To(__builtin_elementwise_rint(x)); }                   \
  HELPER From clamped_##To(From x) {                                                                                   \
    const From low = MIN_OF(To), high = (From)MAX_OF(To);                                                              \
    if (IS_SIGNED(To)) x = pick(x == x, x, (From)0);                                                                   \
    x = pick(x > low, x, low);                                                                                         \
    return sizeof(To) < sizeof(From) ? pick(x < high, x, high) : x;                                                    \
  }                                                                                                                    \
  HELPER To saturated_##To(From x) {                                                                                   \
    x = clamped_##To(x);                                                                                               \
    return sizeof(To) < sizeof(From) ? truncated_##To(x) : pick(x < LIMIT_OF(To, From), (To)x, MAX_OF(To));            \
  }                                                                                                                    \
  HELPER To saturated_nearest_##To(From x) {                                                                           \
    return sizeof(To) < sizeof(From) ? small_nearest(clamped_##To(x)) : saturated_##To(__builtin_elementwise_rint(x)); \
  }
FOR_EACH_INTEGER_TARGET(FROM_REAL, float)
FOR_EACH_INTEGER_TARGET(FROM_REAL, double)

HELPER float computable(half x) { return x; }
HELPER float computable(float x) { return x; }
HELPER double computable(double x) { return x; }

#define ROUNDED_THEN(finish, To, name, From)                                                         \
  BUILTIN To name(From x) { return finish##_##To(computable(x)); }                                   \
  BUILTIN To name##_rtz(From x) { return finish##_##To(computable(x)); }                             \
  BUILTIN To name##_rte(From x) { return finish##_nearest_##To(computable(x)); }                     \
  BUILTIN To name##_rtp(From x) { return finish##_##To(__builtin_elementwise_ceil(computable(x))); } \
  BUILTIN To name##_rtn(From x) { return finish##_##To(__builtin_elementwise_floor(computable(x))); }

#define INTEGER_FROM_REAL(To, From)               \
  ROUNDED_THEN(truncated, To, convert_##To, From) \
  ROUNDED_THEN(saturated, To, convert_##To##_sat, From)
#define INTEGERS_FROM_REAL(From, S, U) FOR_EACH_INTEGER_TARGET(INTEGER_FROM_REAL, From)
FOR_EACH_REAL(INTEGERS_FROM_REAL)

// Directed rounding rounds to nearest, and steps to the neighbour where that went the wrong way.
#define STEPS(T, S, U)                                                                       \
  HELPER T step_up(T x, bool wanted) {                                                       \
    return AS(T, (S)(AS(S, x) + pick(wanted, (S)(AS(S, x) >> (BITS_OF(S) - 1) | 1), (S)0))); \
  }                                                                                          \
  HELPER T step_down(T x, bool wanted) { return -step_up(-x, wanted); }                      \
  HELPER T step_inwards(T x, bool wanted) { return AS(T, (S)(AS(S, x) - wanted)); }
FOR_EACH_REAL(STEPS)

#define DIRECTED(To, From)                                                                                   \
  BUILTIN To convert_##To(From x) { return nearest_##To(x); }                                                \
  BUILTIN To convert_##To##_rte(From x) { return nearest_##To(x); }                                          \
  BUILTIN To convert_##To##_rtp(From x) { return step_up(nearest_##To(x), is_below(nearest_##To(x), x)); }   \
  BUILTIN To convert_##To##_rtn(From x) { return step_down(nearest_##To(x), is_above(nearest_##To(x), x)); } \
  BUILTIN To convert_##To##_rtz(From x) { return step_inwards(nearest_##To(x), is_beyond(nearest_##To(x), x)); }

#define REAL_FROM_REAL(To, From)                                                    \
  HELPER bool is_below(To rounded, From x) { return rounded < x; }                  \
  HELPER bool is_above(To rounded, From x) { return rounded > x; }                  \
  HELPER bool is_beyond(To rounded, From x) {                                       \
    return __builtin_elementwise_abs((From)rounded) > __builtin_elementwise_abs(x); \
  }                                                                                 \
  DIRECTED(To, From)

HELPER float nearest_float(double x) { return x; }
HELPER half nearest_half(float x) { return x; }
REAL_FROM_REAL(float, double)
REAL_FROM_REAL(half, float)

// A float that is made odd when inexact rounds to the same half as the double does.
HELPER half nearest_half(double x) {
  const float truncated = convert_float_rtz(x);
  return AS(float, AS(uint, truncated) | (truncated != x));
}
REAL_FROM_REAL(half, double)

#define EXACT(To, From) IN_EVERY_MODE(To, convert_##To, From, (To)x)
EXACT(half, half)
EXACT(float, half)
EXACT(float, float)
EXACT(double, half)
EXACT(double, float)
EXACT(double, double)

#define REAL_FROM_INTEGER(To, From)                                                                           \
  HELPER To nearest_##To(From x) { return x; }                                                                \
  HELPER bool is_below(To rounded, From x) {                                                                  \
    return sizeof(From) >= sizeof(To) && pick(rounded < LIMIT_OF(From, To), (From)rounded, MAX_OF(From)) < x; \
  }                                                                                                           \
  HELPER bool is_above(To rounded, From x) {                                                                  \
    return sizeof(From) >= sizeof(To) && pick(rounded < LIMIT_OF(From, To), (int)((From)rounded > x), 1);     \
  }                                                                                                           \
  HELPER bool is_beyond(To rounded, From x) {                                                                 \
    return pick(x < 0, (int)is_below(rounded, x), (int)is_above(rounded, x));                                 \
  }                                                                                                           \
  DIRECTED(To, From)

// An integer that a float cannot hold is far beyond the range of half.
#define HALF_FROM_INTEGER(From, mode) \
  BUILTIN half convert_half##mode(From x) { return convert_half##mode((float)x); }

#define REALS_FROM_INTEGER(From, S, U) \
  REAL_FROM_INTEGER(float, From)       \
  REAL_FROM_INTEGER(double, From)      \
  HALF_FROM_INTEGER(From, )            \
  HALF_FROM_INTEGER(From, _rte)        \
  HALF_FROM_INTEGER(From, _rtz)        \
  HALF_FROM_INTEGER(From, _rtp)        \
  HALF_FROM_INTEGER(From, _rtn)
FOR_EACH_INTEGER(REALS_FROM_INTEGER)
