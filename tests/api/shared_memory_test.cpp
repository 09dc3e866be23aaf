#include <atomic>

#include "calls.h"

namespace weft::test {
namespace {

TEST(Svm, KernelFollowsPointersThatTheHostStored) {
  if (!has_svm()) GTEST_SKIP();
  struct Node {
    Node* next;
    cl_long value;
  };
  auto* nodes = static_cast<Node*>(clSVMAlloc(context(), 0, 3 * sizeof(Node), 0));
  check(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_WRITE, nodes, 3 * sizeof(Node), NO_EVENTS));
  nodes[0] = {nullptr, 1};
  nodes[1] = {&nodes[2], 20};
  nodes[2] = {&nodes[0], 300};
  check(clEnqueueSVMUnmap(queue(), nodes, NO_EVENTS));
  const Kernel sum(R"(
    typedef struct Node { global struct Node* next; long value; } Node;
    kernel void sum(global long* out, global Node* node) { for (; node; node = node->next) *out += node->value; })",
                   "-cl-std=CL2.0");
  const Buffer<cl_long> total{0};
  check(clSetKernelArgSVMPointer(sum, 1, &nodes[1]));
  sum.run({{1}}, total);
  EXPECT_EQ(total.read()[0], 321);
  clSVMFree(context(), nodes);
}

TEST(Svm, HostAndKernelSignalEachOtherThroughPlainMemory) {
  if (!has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS)) GTEST_SKIP();
  const Kernel answer(
      "kernel void answer(global atomic_int* word) { while (atomic_load(word) != 1) {} atomic_store(word, 2); }",
      "-cl-std=CL2.0");
  std::atomic<int> word;
  check(clSetKernelArgSVMPointer(answer, 0, &word));
  // However quick earlier launches were, the enqueuing thread must not be lent to one that waits for it.
  for (int round = 0; round < 20; ++round) {
    word = round < 10 ? 1 : 0;
    check(answer.enqueue({{1}}));
    check(clFlush(queue()));
    if (round >= 10) word = 1;
    check(clFinish(queue()));
    EXPECT_EQ(word, 2);
  }
}

TEST(Svm, BufferOverAnAllocationHasItsAddress) {
  if (!has_svm()) GTEST_SKIP();
  void* pointer = clSVMAlloc(context(), 0, 64, 0);
  const Buffer<cl_ulong> seen{0};
  Kernel("kernel void where(global ulong* out, global char* a) { *out = (ulong)a; }")
      .run({{1}}, seen, new_buffer(64, CL_MEM_USE_HOST_PTR, pointer));
  EXPECT_EQ(seen.read()[0], reinterpret_cast<cl_ulong>(pointer));
  clSVMFree(context(), pointer);
}

TEST(Svm, BadRequestsGiveNull) {
  EXPECT_EQ(clSVMAlloc(context(), 0, 0, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context(), 0, SIZE_MAX, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context(), 0, 16, 3), nullptr);
  EXPECT_EQ(clSVMAlloc(context(), CL_MEM_SVM_ATOMICS, 16, 0), nullptr);
}

TEST(Svm, EnqueuedFreeWaitsItsTurn) {
  if (!has_svm()) GTEST_SKIP();
  void* pointer = clSVMAlloc(context(), 0, 64, 0);
  EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, pointer, static_cast<char*>(pointer) + 7, 8, NO_EVENTS),
            CL_MEM_COPY_OVERLAP);
  const Event gate = new_gate();
  hold_back(queue(), gate);
  const int pattern = 77;
  std::vector<int> seen(16);
  check(clEnqueueSVMMemFill(queue(), pointer, &pattern, sizeof pattern, 64, NO_EVENTS));
  check(clEnqueueSVMMemcpy(queue(), CL_FALSE, seen.data(), pointer, 64, NO_EVENTS));
  check(clEnqueueSVMFree(queue(), 1, &pointer, nullptr, nullptr, NO_EVENTS));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue()));
  EXPECT_EQ(seen, std::vector(16, 77));
  EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context(), pointer), CL_INVALID_VALUE);
}

TEST(Usm, AllocationIsFoundFromAnyPointerIntoIt) {
  if (!has_extension("cl_intel_unified_shared_memory")) GTEST_SKIP();
  auto* start = static_cast<char*>(EXTENSION(clDeviceMemAllocINTEL)(context(), device(), nullptr, 100, 4096, nullptr));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(start) % 4096, 0U);
  const auto ask = EXTENSION(clGetMemAllocInfoINTEL);
  EXPECT_EQ(info<void*>(ask, context(), start + 99, CL_MEM_ALLOC_BASE_PTR_INTEL), start);
  EXPECT_EQ(info<size_t>(ask, context(), start + 99, CL_MEM_ALLOC_SIZE_INTEL), 100U);
  EXPECT_EQ(info<cl_device_id>(ask, context(), start, CL_MEM_ALLOC_DEVICE_INTEL), device());
  EXPECT_EQ(info<cl_uint>(ask, context(), start, CL_MEM_ALLOC_TYPE_INTEL), cl_uint{CL_MEM_TYPE_DEVICE_INTEL});
  EXPECT_EQ(info<cl_uint>(ask, context(), start + 100, CL_MEM_ALLOC_TYPE_INTEL), cl_uint{CL_MEM_TYPE_UNKNOWN_INTEL});
  EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context(), start + 1), CL_INVALID_VALUE);
  EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context(), start), CL_SUCCESS);
}

TEST(Usm, BlockingFreeWaitsForCommandsThatUseTheMemory) {
  if (!has_extension("cl_intel_unified_shared_memory")) GTEST_SKIP();
  const size_t count = 1 << 20;
  void* shared = EXTENSION(clSharedMemAllocINTEL)(context(), nullptr, nullptr, count * sizeof(int), 0, nullptr);
  const Kernel add(add_source);
  check(EXTENSION(clEnqueueMemsetINTEL)(queue(), shared, 1, count * sizeof(int), NO_EVENTS));
  check(EXTENSION(clSetKernelArgMemPointerINTEL)(add, 0, shared));
  add.set(1, 2);
  check(add.enqueue({{count}}));
  std::vector<int> seen(count);
  check(EXTENSION(clEnqueueMemcpyINTEL)(queue(), CL_FALSE, seen.data(), shared, count * sizeof(int), NO_EVENTS));
  check(EXTENSION(clMemBlockingFreeINTEL)(context(), shared));
  EXPECT_TRUE(seen == std::vector(count, 0x01010103));
}

}  // namespace
}  // namespace weft::test
