// A preloaded library that injects the fault named by INJECTED_FAULT into each task of a compiler process, and appends
// the process id to the file named by INJECTION_LOG. A task begins by arming its timer.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static bool is_injected(const char* fault) {
  const char* selected = getenv("INJECTED_FAULT");
  return selected != nullptr && strcmp(selected, fault) == 0;
}

static void log_process_id() {
  FILE* log = fopen(getenv("INJECTION_LOG"), "a");
  fprintf(log, "%d\n", getpid());
  fclose(log);
}

/// Allocates until malloc fails. Aborts if it finds no limit, which the test tells from the expected failure.
static void exhaust_memory() {
  static void* volatile block;
  size_t total_bytes = 0;
  for (size_t size = 1 << 28; size >= 64; size /= 2) {
    while ((block = malloc(size)) != nullptr) {
      total_bytes += size;
      if (total_bytes > (size_t)4 << 30) abort();
    }
  }
}

[[gnu::constructor]] static void fail_at_start() {
  if (!is_injected("start") || strcmp(program_invocation_name, "/proc/self/fd/4") != 0) return;
  log_process_id();
  _exit(1);
}

[[gnu::visibility("default")]] int setitimer(__itimer_which_t which, const struct itimerval* timer,
                                             struct itimerval* previous) {
  static const struct itimerval short_timer = {.it_value.tv_usec = 20000};
  const bool is_shortened = is_injected("timeout") && timerisset(&timer->it_value);
  log_process_id();
  const int result = (int)syscall(SYS_setitimer, which, is_shortened ? &short_timer : timer, previous);
  static int* volatile null_pointer;
  if (is_injected("crash")) *null_pointer = 1;
  if (is_injected("abort")) abort();
  if (is_injected("memory")) exhaust_memory();
  for (volatile bool is_endless = is_injected("loop") || is_injected("timeout"); is_endless;) {
  }
  return result;
}
