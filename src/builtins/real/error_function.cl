// erf and erfc, each from one rational function over its whole range.
#include "builtins/real/exponential.h"

BUILTIN real erf(real x) {
  const real a = magnitude(x), z = a * a, size = at_most(a * RATIONAL(z, ERF), 1);
  return with_sign_of(pick(a > BY_TYPE(3.92f, 5.93), R(1), size), x);
}

BUILTIN real erfc(real x) {
  // The scale is 2^64 times too large, and so is normal wherever the result is not 0. At this bound it is 0.
  const real a = at_most(magnitude(x), BY_TYPE(11.506f, 27.449));
  const Pair square = exact_product(a, a);
  const Reduced reduced = reduce_by_ln2(-square.high);
  const real tail = reduced_exp(reduced.r - square.low) * RATIONAL(a, ERFC) * scale_of(reduced.offset_k, 64);
  return pick(is_negative(x), 2 - tail, tail);
}
