// The operations that sub-groups and work-groups reduce and scan with.
#pragma once

#include "builtins/work/work.h"

enum Operation { op_add, op_mul, op_min, op_max, op_and, op_or, op_xor };
enum Collective { reduce, scan_inclusive, scan_exclusive };

#define EACH_COLLECTIVE(X, ...) X(reduce, __VA_ARGS__) X(scan_inclusive, __VA_ARGS__) X(scan_exclusive, __VA_ARGS__)

/// The type that T is computed in, which has at least 32 bits.
#define WIDE(T) __typeof__(_Generic((T)0, half: 0.0f, default: (T)0 + (T)0))
#define HIGHEST(T) _Generic((T)0, half: INFINITY, float: INFINITY, double: INFINITY, default: MAX_OF(T))
#define LOWEST(T) _Generic((T)0, half: -INFINITY, float: -INFINITY, double: -INFINITY, default: (T) ~(ulong)MAX_OF(T))

#define EACH_COMPUTED_TYPE(X) X(int) X(uint) X(long) X(ulong) X(float) X(double)

#define DECLARE_COMBINE(T) BUILTIN T __weft_combine(enum Operation operation, T a, T b);
EACH_COMPUTED_TYPE(DECLARE_COMBINE)
