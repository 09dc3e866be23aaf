// A bare AArch64 program around the kernel `run`. It reads the memory that neon_test.cpp lays out, runs the launch that
// this describes, and writes the memory back.

#include <stddef.h>

enum { call_read = 63, call_write = 64, call_exit = 93, call_mmap = 222 };

void run(const void* record, const void* box, char* local, char* scratch);

static _Alignas(4096) char workspace[3][1 << 20];

static long system_call(long number, long a, long b, long c, long d) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                   x3 __asm__("x3") = d, x4 __asm__("x4") = -1, x5 __asm__("x5") = 0;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}

void* memset(void* to, int value, size_t size) {
  for (size_t i = 0; i < size; ++i) ((char*)to)[i] = (char)value;
  return to;
}

void* memcpy(void* to, const void* from, size_t size) {
  for (size_t i = 0; i < size; ++i) ((char*)to)[i] = ((const char*)from)[i];
  return to;
}

void _start(void) {
  enum { readable_and_writable = 3, private_fixed_and_anonymous = 0x32 };
  char* memory = (char*)system_call(call_mmap, ADDRESS, SIZE, readable_and_writable, private_fixed_and_anonymous);
  if (system_call(call_read, 0, ADDRESS, SIZE, 0) != SIZE) system_call(call_exit, 1, 0, 0, 0);
  run(memory, memory + BOX, workspace[1], workspace[2]);
  system_call(call_exit, system_call(call_write, 1, ADDRESS, SIZE, 0) != SIZE, 0, 0, 0);
}
