// Sine, cosine and tangent, of radians and of half turns.
#include "builtins/real/arithmetic.h"

/// quadrant pi/2 + r, where |r| is about pi/4 at most. Only the two low bits of `quadrant` count.
typedef struct {
  ubits quadrant;
  real r;
} Angle;

/// The bits of 2/pi, after a word of zeros.
static constant ulong two_over_pi[] = {
    0,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
#if !IS_FLOAT
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
#endif
};

/// The 64 bits of the table from bit `first` on.
HELPER ulong window(uint first) {
  return __builtin_elementwise_fshl(two_over_pi[first / 64], two_over_pi[first / 64 + 1], (ulong)first);
}

typedef unsigned _BitInt(128) ulonglong_t;

/// The two top bits of the exponent, which are the same for every r and so can carry the quadrant.
#define QUADRANT_SHIFT (REAL_BITS - 3)
#define QUADRANT_FIELD ((ubits)3 << QUADRANT_SHIFT)

/// Reduces a large angle by Payne and Hanek's method. It multiplies by only those bits of 2/pi that do not give whole
/// turns. The result is r, with the quadrant in QUADRANT_FIELD.
SLOW_PATH ubits reduce_large(real x) {
  const ulong significand = bits_of(x) & FRACTION_MASK | FRACTION_MASK + 1;
  const int exponent = bits_of(magnitude(x)) >> FRACTION_BITS;
  const uint first = __builtin_elementwise_max(exponent - EXPONENT_BIAS - FRACTION_BITS + 62, 0);
#if IS_FLOAT
  const ulong turns = significand * window(first) + (significand * (window(first + 64) >> 32) >> 32);
  const ubits quadrant = (turns + (1ul << 61)) >> 62;
  const real r = (double)(long)(turns << 2) * (M_PI_2 * 0x1p-64);
#else
  const ulonglong_t turns = significand * ((ulonglong_t)window(first) << 64 | window(first + 64)) +
                            ((ulonglong_t)significand * window(first + 128) >> 64);
  const ubits quadrant = ((ulong)(turns >> 64) + (1ul << 61)) >> 62;
  const long sign = (long)(turns >> 62) >> 63;
  const ulong high = (ulong)(turns >> 62) ^ sign, low = (ulong)turns << 2 ^ sign;
  const ulong zeros = __builtin_clzl(high | 1), quarter_pi = 0xc90fdaa22168c235;
  const long product = (ulonglong_t)__builtin_elementwise_fshl(high, low, zeros) * quarter_pi >> 65;
  const real r = flipped_by(product * power_of_two(-62 - zeros), sign);
#endif
  return bits_of(flipped_by(r, bits_of(x))) & ~QUADRANT_FIELD | (is_negative(x) ? -quadrant : quadrant) % 4
                                                                    << QUADRANT_SHIFT;
}

// The parts of pi/2 are all positive, which keeps the sign of a zero.
HELPER Angle from_radians(real x) {
  const real offset_k = mul_add(x, R(M_2_PI), ROUNDER), k = offset_k - ROUNDER;
  real r = cancelling_mul_add(k, -BY_TYPE(0x1.921fb4p0f, 0x1.921fb54442d18p0), x);
  r = cancelling_mul_add(k, -BY_TYPE(0x1.4442dp-24f, 0x1.1a62633145c06p-54), r);
  r = mul_add(k, -BY_TYPE(0x1.846988p-48f, 0x1.c1cd129024e08p-107), r);
  Angle angle = {bits_of(offset_k), r};
  if (UNLIKELY(magnitude(x) > BY_TYPE(0x1p16f, 0x1p30))) {
    const ubits packed = reduce_large(x);
    angle =
        (Angle){packed >> QUADRANT_SHIFT, from_bits(packed & ~QUADRANT_FIELD | (ubits)1 << QUADRANT_SHIFT) + (x - x)};
  }
  return angle;
}

HELPER real reduced_sin(real r) { return r * POLYNOMIAL(r * r, 1, SIN_P); }
HELPER real reduced_cos(real r) { return POLYNOMIAL(r * r, 1, COS_P); }

HELPER real sine(Angle angle) {
  const real size = pick(angle.quadrant & 1, reduced_cos(angle.r), reduced_sin(angle.r));
  return flipped_by(size, angle.quadrant << (REAL_BITS - 2));
}

HELPER real cosine(Angle angle) {
  const real size = pick(angle.quadrant & 1, reduced_sin(angle.r), reduced_cos(angle.r));
  return flipped_by(size, (angle.quadrant + 1) << (REAL_BITS - 2));
}

BUILTIN real sin(real x) { return sine(from_radians(x)); }
BUILTIN real cos(real x) { return cosine(from_radians(x)); }

BUILTIN real sincos(real x, real* cos_x) {
  const Angle angle = from_radians(x);
  *cos_x = cosine(angle);
  return sine(angle);
}

BUILTIN real tan(real x) {
  const Angle angle = from_radians(x);
  const real s = reduced_sin(angle.r), c = reduced_cos(angle.r);
  return pick(angle.quadrant & 1, -c, s) / pick(angle.quadrant & 1, s, c);
}

/// sin(pi r) for |r| <= 1/2, negated if the last bit of `parity` is set. A zero is positive.
HELPER real half_turn_sine(real r, real parity) {
  const real size = r * POLYNOMIAL(mul_add(-r, r, R(0.25)), 2, SINPI_P);
  return flipped_by(size, bits_of(parity) << (REAL_BITS - 1)) + 0;
}

BUILTIN real sinpi(real x) {
  const real whole = nearest_whole(magnitude(x));
  return flipped_by(half_turn_sine(magnitude(x) - whole, whole + LEAST_WHOLE), bits_of(x));
}

BUILTIN real cospi(real x) {
  const real whole = nearest_whole(magnitude(x)), rest = magnitude(magnitude(x) - whole);
  // From twice LEAST_WHOLE on, all numbers are even.
  return half_turn_sine(R(0.5) - rest, pick(whole < LEAST_WHOLE, whole + LEAST_WHOLE, at_most(whole, 2 * LEAST_WHOLE)));
}

BUILTIN real tanpi(real x) { return sinpi(x) / cospi(x); }
