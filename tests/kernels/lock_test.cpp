// Locks, waits and the order of memory accesses around them.
#include <algorithm>
#include <atomic>
#include <format>
#include <numeric>

#include "plans.h"

namespace weft {
namespace {

constexpr size_t lock_item_count = 2048, lock_group_size = 64;

struct LockForm {
  const char *acquire, *release;
};

constexpr LockForm lock_forms[] = {
    {"while (atomic_exchange(state, 1)) {}", "atomic_store(state, 0);"},
    {"while (atomic_xchg(word, 1)) {}", "atomic_xchg(word, 0);"},
    {"int seen; do { seen = *word; } while (atomic_cmpxchg(word, seen, 1) != 0 || seen != 0);",
     "atomic_xchg(word, 0);"},
    {"int seen = 0; while (!atomic_compare_exchange_weak(state, &seen, 1)) seen = 0;", "atomic_store(state, 0);"},
    {"for (;;) { int seen = atomic_load(state); if (seen & 1) continue;"
     "           if (atomic_compare_exchange_weak(state, &seen, seen | 1)) break; }",
     "atomic_fetch_add(state, 1);"},
    {"int seen = 0; while (!atomic_compare_exchange_strong(state, &seen, seen + 1)) seen &= ~1;",
     "atomic_fetch_add(state, 1);"},
    {"int seen = atomic_load(state);"
     "while (seen > get_global_offset(0) || !atomic_compare_exchange_weak(state, &seen, seen + 1))"
     "  seen = atomic_load(state);",
     "atomic_fetch_sub(state, 1);"},
    {"int turn = atomic_fetch_add(state + 1, 1); while (atomic_load(state) != turn) {}", "atomic_fetch_add(state, 1);"},
};

class Lock : public UnderEachPlan {
 protected:
  void SetUp() override {
    if (test::device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU)
      GTEST_SKIP() << "a GPU promises no progress to a work-item that holds a lock";
  }

  static void expect_distinct_tickets(const LockForm& form, const std::string& after_release) {
    const test::Buffer<int> state(2), counter{0}, tickets(lock_item_count, -1);
    kernel(std::format(R"(kernel void draw(global atomic_int* state, global int* counter, global int* tickets) {{
      volatile global int* word = (volatile global int*)state;
      {}
      int ticket = (*counter)++;
      {}
      {}
      tickets[get_global_id(0)] = ticket;
    }})",
                       form.acquire, form.release, after_release),
           "-cl-std=CL3.0")
        .run({{lock_item_count}, {lock_group_size}}, state, counter, tickets);
    std::vector<int> actual = tickets.read(), expected(lock_item_count);
    std::ranges::sort(actual);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(actual, expected) << form.acquire;
  }
};

TEST_P(Lock, EachFormExcludesTheOtherWorkItems) {
  for (const LockForm& form : lock_forms) expect_distinct_tickets(form, "");
}

TEST_P(Lock, ValueLoadedInACriticalSectionSurvivesABarrier) {
  expect_distinct_tickets(lock_forms[0], "barrier(CLK_GLOBAL_MEM_FENCE);");
}

TEST_P(Lock, WorksInAKernelWithSubGroups) {
  expect_distinct_tickets(lock_forms[0], "barrier(CLK_GLOBAL_MEM_FENCE); ticket += sub_group_any(ticket < 0);");
  for (const LockForm& form : lock_forms) expect_distinct_tickets(form, "ticket += sub_group_any(ticket < 0);");
}

TEST_P(Lock, OneLaneMayHoldItForItsSubGroup) {
  const test::Buffer<int> state{0}, total{0};
  kernel(R"(kernel void add(global atomic_int* state, global int* total) {
    if (get_sub_group_local_id() == 0) while (atomic_exchange(state, 1)) {}
    const int sum = sub_group_reduce_add(1);
    if (get_sub_group_local_id() == 0) {
      *total += sum;
      atomic_store(state, 0);
    }
  })",
         "-cl-std=CL3.0")
      .run({{lock_item_count}, {lock_group_size}}, state, total);
  EXPECT_EQ(total.read()[0], lock_item_count);
}

TEST_P(Lock, CriticalSectionWithAStridedLoopIsNotSuspended) {
  constexpr int row_count = 40;
  const test::Buffer<int> state{0}, rows(row_count * lock_item_count, 1), totals(row_count);
  kernel(R"(kernel void add(global atomic_int* state, global const int* rows, global int* totals, int row_count) {
    while (atomic_exchange(state, 1)) {}
    for (int row = 0; row < row_count; ++row) totals[row] += rows[row * get_global_size(0) + get_global_id(0)];
    atomic_store(state, 0);
  })",
         "-cl-std=CL3.0 -weft-specialise")
      .run({{lock_item_count}, {lock_group_size}}, state, rows, totals, row_count);
  EXPECT_EQ(totals.read(), std::vector<int>(row_count, lock_item_count));
}

TEST_P(Lock, RelaxedUpdatesAreVisibleAfterARelease) {
  constexpr int item_count = 1 << 18, sample_count = 16;
  auto* counters = static_cast<int*>(clSVMAlloc(
      test::context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 2 * sizeof(int), 0));
  auto* finished_count = static_cast<int*>(clSVMAlloc(
      test::context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof(int), 0));
  if (counters == nullptr || finished_count == nullptr) GTEST_SKIP() << "the device has no SVM atomics";
  counters[0] = counters[1] = *finished_count = 0;
  const test::Kernel count = kernel(R"(kernel void count(global atomic_int* counters, global atomic_int* done, int n) {
    for (int k = 0; k < n; ++k) atomic_fetch_add_explicit(counters + (get_global_id(0) * k >> 2) % 2, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(done, 1, memory_order_release, memory_scope_all_svm_devices);
  })",
                                    "-cl-std=CL3.0 -weft-specialise");
  test::check(clSetKernelArgSVMPointer(count, 0, counters));
  test::check(clSetKernelArgSVMPointer(count, 1, finished_count));
  count.set(2, sample_count);
  test::check(count.enqueue({{item_count}}));
  test::check(clFlush(test::queue()));
  int missing_count = 0;
  for (int finished = 0; finished < item_count;) {
    finished = std::atomic_ref(*finished_count).load();
    const int total = std::atomic_ref(counters[0]).load() + std::atomic_ref(counters[1]).load();
    missing_count = std::max(missing_count, finished * sample_count - total);
  }
  test::check(clFinish(test::queue()));
  EXPECT_EQ(missing_count, 0);
  clSVMFree(test::context(), counters);
  clSVMFree(test::context(), finished_count);
}

INSTANTIATE_FOR_EACH_PLAN(Lock);

}  // namespace
}  // namespace weft
