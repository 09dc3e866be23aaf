// Relational functions. `__element_NAME` is what NAME does to each element of a vector.
#include "builtins/base.h"

#define TEST(S, name, parameters, holds)        \
  BUILTIN int name parameters { return holds; } \
  BUILTIN S __element_##name parameters { return -(S)(holds); }

#define TESTS(T, S, U)                                                 \
  TEST(S, isequal, (T x, T y), x == y)                                 \
  TEST(S, isnotequal, (T x, T y), x != y)                              \
  TEST(S, isgreater, (T x, T y), x > y)                                \
  TEST(S, isgreaterequal, (T x, T y), x >= y)                          \
  TEST(S, isless, (T x, T y), x < y)                                   \
  TEST(S, islessequal, (T x, T y), x <= y)                             \
  TEST(S, islessgreater, (T x, T y), (x < y) | (x > y))                \
  TEST(S, isordered, (T x, T y), (x == x) & (y == y))                  \
  TEST(S, isunordered, (T x, T y), (x != x) | (y != y))                \
  TEST(S, isfinite, (T x), __builtin_elementwise_abs(x) < (T)INFINITY) \
  TEST(S, isinf, (T x), __builtin_elementwise_abs(x) == (T)INFINITY)   \
  TEST(S, isnan, (T x), x != x)                                        \
  TEST(S, isnormal, (T x), __builtin_isnormal(x))                      \
  TEST(S, signbit, (T x), AS(S, x) < 0)
FOR_EACH_REAL(TESTS)

#define SELECT(T, C, S)                                                                \
  BUILTIN T select(T no, T yes, C condition) { return pick(condition != 0, yes, no); } \
  BUILTIN T __element_select(T no, T yes, C condition) { return pick((S)condition < 0, yes, no); }

#define SELECTS(T, S, U) \
  SELECT(T, S, S)        \
  SELECT(T, U, S)        \
  BUILTIN T bitselect(T no, T yes, T mask) { return AS(T, (U)(AS(U, no) ^ ((AS(U, no) ^ AS(U, yes)) & AS(U, mask)))); }
FOR_EACH_TYPE(SELECTS)

#define ANY_AND_ALL_OF_SCALAR(T, S, U)   \
  BUILTIN int any(T x) { return x < 0; } \
  BUILTIN int all(T x) { return x < 0; }

#define ANY_AND_ALL_OF_VECTOR(N, T)                             \
  BUILTIN int any(T##N x) {                                     \
    T bits = 0;                                                 \
    _Pragma("unroll") for (int i = 0; i < N; ++i) bits |= x[i]; \
    return bits < 0;                                            \
  }                                                             \
  BUILTIN int all(T##N x) { return !any(~x); }

#define ANY_AND_ALL(T, S, U) ANY_AND_ALL_OF_SCALAR(T, S, U) FOR_EACH_WIDTH(ANY_AND_ALL_OF_VECTOR, T)
FOR_EACH_SIGNED(ANY_AND_ALL)
