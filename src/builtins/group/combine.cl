#include "builtins/group/combine.h"

#define INTEGER(T, Unsigned)                                            \
  BUILTIN SHARED T __weft_combine(enum Operation operation, T a, T b) { \
    switch (operation) {                                                \
      case op_add: return (Unsigned)a + (Unsigned)b;                    \
      case op_mul: return (Unsigned)a * (Unsigned)b;                    \
      case op_min: return a < b ? a : b;                                \
      case op_max: return a > b ? a : b;                                \
      case op_and: return a & b;                                        \
      case op_or: return a | b;                                         \
      default: return a ^ b;                                            \
    }                                                                   \
  }

#define FLOAT(T)                                                        \
  BUILTIN SHARED T __weft_combine(enum Operation operation, T a, T b) { \
    switch (operation) {                                                \
      case op_add: return a + b;                                        \
      case op_mul: return a * b;                                        \
      case op_min: return b < a || a != a ? b : a;                      \
      default: return b > a || a != a ? b : a;                          \
    }                                                                   \
  }

INTEGER(int, uint)
INTEGER(uint, uint)
INTEGER(long, ulong)
INTEGER(ulong, ulong)
FLOAT(float)
FLOAT(double)
