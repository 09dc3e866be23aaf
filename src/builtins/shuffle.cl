// shuffle and shuffle2. With a constant mask, each becomes one permutation once it is inlined.
#include "builtins/base.h"

#define SHUFFLES(T, U, M, N)                                                        \
  BUILTIN T##N shuffle(T##M x, U##N mask) {                                         \
    T##N result;                                                                    \
    _Pragma("unroll") for (int i = 0; i < N; ++i) result[i] = x[mask[i] & (M - 1)]; \
    return result;                                                                  \
  }                                                                                 \
  BUILTIN T##N shuffle2(T##M x, T##M y, U##N mask) {                                \
    return (mask & (U)M) != (U)0 ? shuffle(y, mask) : shuffle(x, mask);             \
  }

#define SHUFFLES_FROM(M, T, U) SHUFFLES(T, U, M, 2) SHUFFLES(T, U, M, 4) SHUFFLES(T, U, M, 8) SHUFFLES(T, U, M, 16)
#define SHUFFLES_OF(T, S, U) FOR_EACH_EVEN_WIDTH(SHUFFLES_FROM, T, U)
FOR_EACH_TYPE(SHUFFLES_OF)
