// The atomics of OpenCL C 2.0 and cl_ext_float_atomics. Every scope is treated as the widest.
#include "builtins/work/work.h"

#define LIST(...) __VA_ARGS__

/// The three forms of a function: without an order, with one, and with a scope too.
#define FORMS(Result, name, builtin, parameters, arguments)                                      \
  BUILTIN Result name(LIST parameters) { return builtin(LIST arguments, memory_order_seq_cst); } \
  BUILTIN SHARED Result name##_explicit(LIST parameters, memory_order order) {                   \
    return builtin(LIST arguments, order);                                                       \
  }                                                                                              \
  BUILTIN Result name##_explicit(LIST parameters, memory_order order, memory_scope scope) {      \
    return name##_explicit(LIST arguments, order);                                               \
  }

// These drop `volatile`, which would only keep the optimiser from work that atomicity allows.
#define OBJECT(T) volatile atomic_##T* p
#define PLAIN(T) (atomic_##T*)p

#define UPDATE(name, T, Operand) \
  FORMS(T, atomic_##name, __c11_atomic_##name, (OBJECT(T), Operand value), (PLAIN(T), value))

/// An order for success that covers the one for failure too. The failure's order then follows from it.
static memory_order covering(memory_order success, memory_order failure) {
  if (failure == memory_order_relaxed || success == memory_order_seq_cst) return success;
  if (failure == memory_order_seq_cst) return failure;
  return success == memory_order_relaxed || success == memory_order_acquire ? memory_order_acquire
                                                                            : memory_order_acq_rel;
}

#define SWAP_CASE(success, failure) \
  case success: __atomic_compare_exchange_n(p, &old, value, false, success, failure); break;

/// Gives the value that it found.
#define SWAP(Bits)                                                                                     \
  BUILTIN SHARED Bits __weft_swap(Bits* p, Bits old, Bits value, memory_order order) {                 \
    switch (order) {                                                                                   \
      SWAP_CASE(memory_order_relaxed, memory_order_relaxed)                                            \
      SWAP_CASE(memory_order_acquire, memory_order_acquire)                                            \
      SWAP_CASE(memory_order_release, memory_order_relaxed)                                            \
      SWAP_CASE(memory_order_acq_rel, memory_order_acquire)                                            \
      default: __atomic_compare_exchange_n(p, &old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }                                                                                                  \
    return old;                                                                                        \
  }

#define COMPARE_EXCHANGE(name, T, Bits)                                                                       \
  BUILTIN bool name##_explicit(OBJECT(T), T* expected, T value, memory_order success, memory_order failure) { \
    const Bits old = as_##Bits(*expected);                                                                    \
    const Bits found = __weft_swap((Bits*)p, old, as_##Bits(value), covering(success, failure));              \
    if (found != old) *expected = as_##T(found);                                                              \
    return found == old;                                                                                      \
  }                                                                                                           \
  BUILTIN bool name##_explicit(OBJECT(T), T* expected, T value, memory_order success, memory_order failure,   \
                               memory_scope scope) {                                                          \
    return name##_explicit(p, expected, value, success, failure);                                             \
  }                                                                                                           \
  BUILTIN bool name(OBJECT(T), T* expected, T value) {                                                        \
    return name##_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst);                   \
  }

#define BOTH_STRENGTHS(T, Bits) \
  COMPARE_EXCHANGE(atomic_compare_exchange_strong, T, Bits) COMPARE_EXCHANGE(atomic_compare_exchange_weak, T, Bits)

#define NUMBER(T, ...)                                                                   \
  BUILTIN void atomic_init(OBJECT(T), T value) { *(T*)p = value; }                       \
  FORMS(T, atomic_load, __c11_atomic_load, (OBJECT(T)), (PLAIN(T)))                      \
  FORMS(void, atomic_store, __c11_atomic_store, (OBJECT(T), T value), (PLAIN(T), value)) \
  UPDATE(exchange, T, T)                                                                 \
  UPDATE(fetch_add, T, T)                                                                \
  UPDATE(fetch_sub, T, T)                                                                \
  UPDATE(fetch_min, T, T)                                                                \
  UPDATE(fetch_max, T, T)

#define INTEGER(T)        \
  NUMBER(T)               \
  UPDATE(fetch_and, T, T) \
  UPDATE(fetch_or, T, T)  \
  UPDATE(fetch_xor, T, T)

#define SET_FLAG(p, order) (atomic_exchange_explicit(p, 1, order) != 0)
#define CLEAR_FLAG(p, order) atomic_store_explicit(p, 0, order)

INTEGER(int)
INTEGER(uint)
INTEGER(long)
INTEGER(ulong)
FOR_EACH_REAL(NUMBER)

// Clang's implicit declarations have the value as an atomic_half.
#define STORE_HALF(order) __c11_atomic_store(PLAIN(half), *(private half*)&value, order)
BUILTIN void atomic_store(OBJECT(half), atomic_half value) { STORE_HALF(memory_order_seq_cst); }
BUILTIN void atomic_store_explicit(OBJECT(half), atomic_half value, memory_order order) { STORE_HALF(order); }
BUILTIN void atomic_store_explicit(OBJECT(half), atomic_half value, memory_order order, memory_scope scope) {
  STORE_HALF(order);
}

// atomic_uintptr_t with a ptrdiff_t
UPDATE(fetch_add, ulong, long)
UPDATE(fetch_sub, ulong, long)

SWAP(uint)
SWAP(ulong)
BOTH_STRENGTHS(int, uint)
BOTH_STRENGTHS(uint, uint)
BOTH_STRENGTHS(float, uint)
BOTH_STRENGTHS(long, ulong)
BOTH_STRENGTHS(ulong, ulong)
BOTH_STRENGTHS(double, ulong)

FORMS(bool, atomic_flag_test_and_set, SET_FLAG, (OBJECT(flag)), (p))
FORMS(void, atomic_flag_clear, CLEAR_FLAG, (OBJECT(flag)), (p))
