// Stands in for NVIDIA's two libraries, so that the host's side of the GPU device can be tested without a card.
//
// It has two cards, whose memory is the host's. Kernels are assembled by ptxas where that is installed, and never
// run. What matters to a test goes to standard error. Environment variables inject conditions:
//
//   MOCK_FAULT           the first launch faults; a value above 1 is the CUDA error
//   MOCK_INIT_STATUS     the result of cuInit; MOCK_VERSION_STATUS, of cuDriverGetVersion
//   MOCK_MEMORY_STATUS   the result of nvmlDeviceGetMemoryInfo
//   MOCK_COMPUTE_MODE    GPU 0's nvmlComputeMode_t
//   MOCK_PROCESS_COUNT   the number of processes that have a context on a GPU
//   MOCK_CONTEXT_STATUS  the result of creating a context on GPU 0

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default"))) int
#define IGNORED(name) \
  EXPORT name(void) { return 0; }
#define MAKES_HANDLE(name)           \
  EXPORT name(const void** handle) { \
    *handle = &fault;                \
    return fault;                    \
  }

enum { out_of_memory = 2, invalid_ptx = 218, illegal_address = 700 };

static const uint64_t card_bytes = 1ULL << 32;
static int fault;

static int read_variable(const char* name) {
  const char* value = getenv(name);
  return value != NULL ? atoi(value) : 0;
}

static int say(const char* what) {
  fprintf(stderr, "mock: %s\n", what);
  return fault;
}

#define ANSWERS(name, Type, value)        \
  EXPORT name(void* card, Type* answer) { \
    (void)card;                           \
    *answer = value;                      \
    return 0;                             \
  }

IGNORED(nvmlInit_v2)
ANSWERS(nvmlDeviceGetNumGpuCores, unsigned, 16896)
ANSWERS(nvmlDeviceGetComputeMode, int, card == NULL ? read_variable("MOCK_COMPUTE_MODE") : 0)
ANSWERS(nvmlDeviceGetComputeRunningProcesses_v3, unsigned, read_variable("MOCK_PROCESS_COUNT"))
EXPORT nvmlDeviceGetMemoryInfo(void*, uint64_t* total) {
  const int status = read_variable("MOCK_MEMORY_STATUS");
  if (status == 0) *total = card_bytes;
  return status;
}
EXPORT nvmlDeviceGetCount_v2(unsigned* count) { return *count = 2, 0; }
EXPORT nvmlSystemGetCudaDriverVersion(int* version) { return *version = 13000, 0; }
EXPORT nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t* card) { return *card = index, 0; }
EXPORT nvmlDeviceGetName(size_t card, char* text, unsigned size) { return snprintf(text, size, "Mock %zu", card) < 0; }
EXPORT nvmlDeviceGetUUID(size_t card, char* text, unsigned size) {
  return snprintf(text, size, "GPU-a%zu000000-0000-0000-0000-000000000000", card) < 0;
}
EXPORT nvmlDeviceGetCudaComputeCapability(size_t, int* major, int* minor) { return *major = 9, *minor = 0, 0; }

EXPORT cuInit(void) { return say("start"), read_variable("MOCK_INIT_STATUS"); }
EXPORT cuDriverGetVersion(int* version) { return *version = 13000, read_variable("MOCK_VERSION_STATUS"); }
EXPORT cuGetErrorString(int, const char** text) { return *text = "mock failure", 0; }
EXPORT cuDeviceGetCount(int* count) { return *count = 2, 0; }
EXPORT cuDeviceGetUuid_v2(uint8_t* uuid, int card) { return *uuid = 0xa0 + card, 0; }
EXPORT cuDevicePrimaryCtxRetain(const void** context, int card) {
  *context = &fault;
  return card == 0 && fault == 0 ? read_variable("MOCK_CONTEXT_STATUS") : fault;
}
MAKES_HANDLE(cuStreamCreate)
MAKES_HANDLE(cuEventCreate)
MAKES_HANDLE(cuModuleLoadData)
MAKES_HANDLE(cuModuleGetFunction)
MAKES_HANDLE(cuGraphInstantiateWithFlags)
IGNORED(cuCtxPushCurrent_v2)
IGNORED(cuCtxPopCurrent_v2)
IGNORED(cuStreamDestroy_v2)
IGNORED(cuStreamSynchronize)
IGNORED(cuEventRecord)
IGNORED(cuLinkDestroy)
IGNORED(cuModuleUnload)
IGNORED(cuFuncSetAttribute)
IGNORED(cuStreamBeginCapture_v2)
IGNORED(cuStreamEndCapture)
IGNORED(cuGraphDestroy)
IGNORED(cuGraphExecDestroy)
EXPORT cuEventQuery(void) { return fault; }
EXPORT cuEventElapsedTime(float* milliseconds) { return *milliseconds = 0.001F, fault; }
EXPORT cuGraphLaunch(void) { return say("graph"); }

EXPORT cuMemHostAlloc(void** block, size_t size) {
  *block = size < card_bytes / 4 ? aligned_alloc(256, (size + 255) / 256 * 256) : NULL;
  return *block == NULL ? out_of_memory : fault;
}
EXPORT cuMemAlloc_v2(void** block, size_t size) { return cuMemHostAlloc(block, size); }
EXPORT cuMemAllocManaged(void** block, size_t size) { return cuMemHostAlloc(block, size); }
EXPORT cuMemFree_v2(void* block) { return free(block), 0; }
EXPORT cuMemGetInfo_v2(size_t* left, size_t* total) { return *left = *total = card_bytes, 0; }
EXPORT cuMemcpyAsync(void* to, const void* from, size_t size) { return memcpy(to, from, size), fault; }

struct Side {
  size_t unused[6];
  char* address;
  size_t reserved[2], pitch, height;
};

EXPORT cuMemcpy3DAsync_v2(const struct Side* sides) {
  const size_t* region = (const size_t*)(sides + 2);
  for (size_t z = 0; z < region[2]; ++z) {
    for (size_t y = 0; y < region[1]; ++y) {
      memcpy(sides[1].address + (z * sides[1].height + y) * sides[1].pitch,
             sides[0].address + (z * sides[0].height + y) * sides[0].pitch, region[0]);
    }
  }
  return fault;
}

static int set(char* to, size_t pitch, uint32_t word, size_t bytes, size_t count) {
  for (size_t i = 0; i < count; ++i) memcpy(to + i * pitch, &word, bytes);
  return fault;
}
EXPORT cuMemsetD8Async(char* to, uint8_t byte, size_t count) { return memset(to, byte, count), fault; }
EXPORT cuMemsetD16Async(char* to, uint16_t word, size_t count) { return set(to, 2, word, 2, count); }
EXPORT cuMemsetD32Async(char* to, uint32_t word, size_t count) { return set(to, 4, word, 4, count); }
EXPORT cuMemsetD2D32Async(char* to, size_t pitch, uint32_t word, size_t, size_t rows) {
  return set(to, pitch, word, 4, rows);
}

EXPORT cuLinkCreate_v2(unsigned, void*, void*, const void** link) { return *link = &fault, fault; }
EXPORT cuLinkComplete(void*, const char** image, size_t* size) { return *image = "code", *size = 4, 0; }
EXPORT cuLinkAddData_v2(void*, int, const char* ptx) {
#ifdef PTXAS
  FILE* assembler = popen(PTXAS " -O0 -arch=sm_90 -o /dev/null -", "w");
  fputs(ptx, assembler);
  if (pclose(assembler) != 0) return invalid_ptx;
#endif
  return strstr(ptx, ".entry") != NULL ? 0 : invalid_ptx;
}

EXPORT cuLaunchKernel(void*, unsigned x, unsigned y, unsigned z, unsigned threads) {
  fprintf(stderr, "mock: launch %ux%ux%u of %u\n", x, y, z, threads);
  const int error = read_variable("MOCK_FAULT");
  if (error != 0) fault = error == 1 ? illegal_address : error;
  return 0;
}
