// What the files of the built-in library share.
#pragma once

#include "builtins/primitives.h"

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline, unused))

/// A rare case that stays a call, so that it is compiled once and not widened. It may use no primitive.
#define SLOW_PATH static __attribute__((noinline, cold))
#define UNLIKELY(condition) __builtin_expect(condition, 0)

#define AS(T, x) __builtin_astype(x, T)
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define PASTE_TOKENS(a, b) a##b

#define HAS_FMA (__weft_query(WEFT_HAS_FMA, 0) != 0)
#define IS_GPU (__weft_query(WEFT_IS_GPU, 0) != 0)

// Each list calls F(type, the signed and the unsigned integer of its size, any further arguments).
#define FOR_EACH_SIGNED(F, ...)                     \
  F(char, char, uchar __VA_OPT__(, __VA_ARGS__))    \
  F(short, short, ushort __VA_OPT__(, __VA_ARGS__)) \
  F(int, int, uint __VA_OPT__(, __VA_ARGS__))       \
  F(long, long, ulong __VA_OPT__(, __VA_ARGS__))
#define FOR_EACH_UNSIGNED(F, ...)                    \
  F(uchar, char, uchar __VA_OPT__(, __VA_ARGS__))    \
  F(ushort, short, ushort __VA_OPT__(, __VA_ARGS__)) \
  F(uint, int, uint __VA_OPT__(, __VA_ARGS__))       \
  F(ulong, long, ulong __VA_OPT__(, __VA_ARGS__))
#define FOR_EACH_REAL(F, ...)                      \
  F(half, short, ushort __VA_OPT__(, __VA_ARGS__)) \
  F(float, int, uint __VA_OPT__(, __VA_ARGS__))    \
  F(double, long, ulong __VA_OPT__(, __VA_ARGS__))
#define FOR_EACH_INTEGER(...) FOR_EACH_SIGNED(__VA_ARGS__) FOR_EACH_UNSIGNED(__VA_ARGS__)
#define FOR_EACH_TYPE(...) FOR_EACH_INTEGER(__VA_ARGS__) FOR_EACH_REAL(__VA_ARGS__)

/// Calls F(width, any further arguments) for each width of vector but 3.
#define FOR_EACH_EVEN_WIDTH(F, ...) F(2, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
#define FOR_EACH_WIDTH(F, ...) F(3, __VA_ARGS__) FOR_EACH_EVEN_WIDTH(F, __VA_ARGS__)

#define BITS_OF(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T) - 1 < 0)
#define MAX_OF(T) (T)(ULONG_MAX >> (64 - BITS_OF(T) + IS_SIGNED(T)))
#define MIN_OF(T) (T)(~MAX_OF(T))

/// Unlike `?:`, which may become a branch, `pick` is always a select.
#define DEFINE_PICK(T, S, U) \
  HELPER T pick(bool condition, T yes, T no) { return condition ? yes : no; }
FOR_EACH_TYPE(DEFINE_PICK)

HELPER int clamped(int n, int low, int high) {
  return __builtin_elementwise_min(__builtin_elementwise_max(n, low), high);
}
#undef DEFINE_PICK
